"""Rank three forecasts of daily departures, and write the best one's report."""

import regdiag

board = regdiag.compare("examples/departures_cv.csv", train="examples/departures_history.csv", season=7, unit="flights")
print(board)
board.save("reports")
board.reports[board.models[0].name].save("reports")
