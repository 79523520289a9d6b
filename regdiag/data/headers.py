"""What a header hints at. A hint alone decides nothing: the values must bear it out."""

import re
from collections.abc import Collection

from regdiag.words import words_in

PREDICTION = frozenset(
    "pred preds predict predicted prediction predictions ypred yhat hat forecast forecasts forecasted fcst fc fitted"
    " estimate estimated oof".split()
)
MODEL = frozenset(
    "model models baseline benchmark naive snaive persistence climatology walk challenger champion candidate ensemble"
    " blend stack stacked arima sarima sarimax ets ces theta holt winters croston tbats mstl prophet lstm gru rnn cnn"
    " mlp nn ann tcn tft nbeats nhits deepar transformer chronos xgb xgboost lgb lgbm lightgbm gbm gbr gbdt catboost"
    " boost boosting rf forest tree ols lr linear linreg ridge lasso elasticnet svr svm knn glm gam regression"
    " regressor".split()
)
ACTUAL = frozenset(
    "actual actuals observed obs true truth real realised realized measured outcome final result".split()
)
ERROR = frozenset(
    "error errors err residual residuals resid ape mape smape mae mse rmse miss missed correct incorrect wrong"
    " accurate accuracy within covered outlier overestimated underestimated".split()
)
# With one of these, a column was known in time.
EARLIER = frozenset("lag lagged last prev previous prior past rolling roll yesterday ago historical ma ewm".split())
END_OF_INTERVAL = re.compile(r"(?i)(.*?)[-_. ]?(?:lo|hi|low|high|lower|upper)(?:[-_. ]?\d\d(?:\.\d+)?)?")


def hints(name: str, vocabulary: Collection[str]) -> bool:
    found = {
        *words_in(name),
        *re.findall("[a-z]+", name.lower()),
        *(one.lower() for one in re.findall("[A-Z]{2,}", name)),
    }
    return not found.isdisjoint(vocabulary) and found.isdisjoint(EARLIER)


def intervals_among(names: Collection[str]) -> dict[str, list[str]]:
    """The columns that come with both ends of an interval, as only something predicted does, each with those ends."""
    ends: dict[str, list[str]] = {}
    for name in names:
        if found := END_OF_INTERVAL.fullmatch(name):
            ends.setdefault(found[1], []).append(name)
    return {stem: found for stem, found in ends.items() if stem in names and found[1:] and not hints(stem, ACTUAL)}
