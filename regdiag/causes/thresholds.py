"""Every threshold of the search for causes, with its reason. A share of error is a share of the loss."""

# The search
FEWEST_TO_SEARCH = 8  # No pattern can be told from chance in fewer rows.
FEWEST_IN_GROUP = 5  # Fewer rows are an anecdote.
SAMPLE_ROWS = 20_000  # Enough to see a pattern worth 1% of the error, and to hold 20 rows of a level with 0.1% of them.
SPARSE_SAMPLE = 5  # The sample grows up to so many times where most actuals are zero.
MOST_HYPOTHESES = 6
FALSE_ALARM = 0.001  # That one kind of cause accuses a sound model, after allowing for every place it looked.
LEAST_SHARE = 0.02  # Smaller patterns are in every real model, and not worth a reader's time.
LEAST_LATER = 0.35  # Of that: a later cause is held to the error that is left, but no lower than this.
OFTEN_NEGATIVE = 0.02  # Of the predictions of counts that nobody declared.
LEAST_PINBALL = 0.002  # A quantile's correction must really remove this much.
MOST_MEMORY = 0.97  # Beyond this, the estimate of a lag-one correlation is itself too unsure to use.
NEGLIGIBLE_OFFSET = 0.02  # Of the typical error: not worth its digits.
VISIBLE_CORRELATION, HEAVY_TAILS = 0.15, 3.0  # A correlation that shows in a plot, and an excess kurtosis that does.
MOST_SAVED_LEVELS = 2_000  # A correction with more would swell the record.
LEAST_EXCESS = 0.04  # The extra error of noisy rows that is worth reading about.

# Fitting a correction
FOLDS = 5
WINNERS_CURSE = 0.5  # A gain of two standard errors is promised at 89%, and one of five at 98%.
CARRIES_OVER = 0.5  # A gain holds only here if other stretches, or other series, give under this much of it.
CARRIES_AHEAD, AHEAD_DOUBT = 0.25, 1.5  # The same for the last stretch alone, given so many standard errors.
STRETCH_DOUBT = 1.0  # Standard errors, among the stretches or the series, that are taken off the gain first.
SLACK = 0.75  # Of the least gain, that a price needs. The sample put it over the line.
ROWS_PER_LEVEL, SMALL_PLACE = 40, 0.05  # It is fitted to so many rows for each level, and to all of a place this small.
GRID_PIECES, ROWS_PER_GRID_PIECE = (160, 16, 7), 10  # Along each number, in a grid of one, two and three axes.
GRID_TAIL, MOST_NODES = 0.002, 1_000  # Beyond the outer knots a shape is level. A larger grid would swell the record.
LEAST_BEND, BEND_LUCK = 0.001, 2  # A free shape must remove so much of the error, and so many rows' worth.
FACTOR_LUCK = 6  # Rows' worth of error by which a percentage must beat an offset: a likelihood ratio of 20.

# Surfaces
FEWEST_FOR_SURFACE, MOST_SURFACE_LEVELS, MOST_CROSSED = 300, 60, 12  # Rows, levels of a column, and columns.
SCREEN_PARTS, SURFACES_FITTED = {2: 8, 3: 4}, {2: 2, 3: 2}  # By the number of axes.
CELL_LUCK, SCREENED_JOINT = 1.1, 0.1  # Rows' worth that a cell gains by chance; and the part of a least gain needed.
JOINT_LUCK, LEAST_JOINT = 6, 0.05  # What needs all the axes at once: in rows' worth, and of the surface's whole gain.
SURFACE_PREFERENCE = (0.85, 0.75, 0.5)  # By the columns named. A reader pays for each.

# Headroom
FEWEST_FOR_HEADROOM, HEADROOM_ROWS = 100, 4_000  # So many rows held out fix it to about two points.
FOLD_ORDER, HEADROOM_BLOCKS = (3, 1, 4, 0, 2), 40  # In time, the first few should lie apart.
MOST_BOOSTED = 24  # Columns.

# Slices
MOST_SLICES, MOST_CONDITIONS, FEWEST_IN_SLICE = 20, 4, 10
SLICE_ALARM, SLICE_SURE = 0.01, 3.5  # That a sound model gets one; and the standard errors of its mean on all rows.
LEAST_SLICE_SCORE, LEAST_SLICE_FACTOR, SLICE_NOTICEABLE = (
    0.25,
    0.15,
    3,
)  # Of the spread, the level, a noticeable change.
LEAST_WORSE = 1.05  # Times the baseline's metric there.
LARGEST_SCORE = 4.0  # In local spreads, so that a few wild rows make no place.
NOISY_LEVEL = 1.1  # A level or a range with a greater variance, beyond chance, is scaled down.
SPREAD_BINS, ROWS_PER_SPREAD = 20, 200
SLICE_ROWS, SLICE_CELLS = (10_000, 60_000), 500_000  # The rows searched, which are fewer in a wide table.
FURTHEST_ONE_IN = 20  # Beside a sample, one row in so many of it is added from those furthest off.
CROSSED_ROWS = 10_000_000  # Crosses times rows that are counted in full. Hill climbing finds what lies deeper.
PAIRED_ROWS = 2_000_000  # The same for pairs with a number or a cycle, which in more rows show by themselves.
END_SHARES, MOST_WITH_MIDDLES = (0.2, 0.8), 40  # In a cross, a number's ends. With more columns, ranges are one-sided.
STARTS_A_CROSS, HOPELESS, MOST_FAILED_CLIMBS, SLICE_ROUNDS = 3, 4.0, 5, 6  # Hopeless: a merit so far below chance.
SLICE_OVERLAP, NEARLY_AS_GOOD = 0.1, 0.7  # A likelihood half as great is nearly as good.
ALSO_OFF = 0.45  # A condition is idle if the rows that it leaves out are off by this much of the same.
BROKEN_AROUND = 2.0  # A place is no cause if the rest of one of its levels errs so many times as much as other rows.
OWN_EFFECT = 0.6  # Of a place's offset, that its conditions one by one must leave for it to be a cause.
FURTHER_OFF = 1.5  # A place inside another is listed if it is so many times as far off.
DILUTED = 0.2  # A start may hold a place among other rows, so it needs only this much of the least offset.
RARE_ROWS = 30  # A place with fewer rows in the sample is weighed on all rows.

# Among counts, and among amounts, a row is a data error only if its deviance is so many times any other's.
COUNT_GAP, AMOUNT_GAP = 2.5, 25
SURE_DEVIANCE = 30  # A count's chance of this is about one in twenty million.

# Ranking. A plain explanation counts for more, so that it wins when a richer one fits hardly better.
BIAS_PREFERENCE, LEVEL_PREFERENCE = 1.05, 1.15
CALIBRATION_PREFERENCE = 1.12  # The strongest feature mirrors the prediction, and must do clearly better.
VERY_TIMID, TIMID_PREFERENCE = 1.5, 1.4  # Such a slope comes from the whole fit, whichever column shows it best.
ONLY_A_TREND, TREND_PREFERENCE = 0.95, 0.9  # A prediction that follows time so closely mirrors what happens in time.
RAMP_PREFERENCE = 0.97  # A jump, or a creep from the start, is the plainer story.
PLACE_PREFERENCE = 0.93  # For each condition after the first.
BROKEN_FIRST = 0.5  # With this much of its merit, a broken level comes before a surface.
LASTING_FIRST = 0.5  # With this much, a missed feature whose gain lasts comes before a pattern whose gain does not.
SEASON_PREFERENCE = 0.93  # A column that carries the same rhythm is the more direct fix.
PARTIAL_PREFERENCE = 0.95  # Only a clear gain justifies the less direct correction.
SPREAD_COLUMN_PREFERENCE = 0.7  # Again, the strongest feature mirrors the prediction.
EXCESS_CREDIT = 0.8  # Really removing a place's extra error beats the mere claim that it is broken.
LINGERING_PRIORITY, SPREAD_PRIORITY = 0.04, 0.01  # The one is usually a symptom, and the other costs no accuracy.
NOISE_DISCOUNT = 0.5  # Noise may be beyond any fix.
PILE_WEIGHT, NATURAL_DISCOUNT = 2.0, 0.1  # Cut actuals hide error, unless the limit may be natural.

# Columns
TAIL_CUTS = (0.001, 0.004, 0.015)  # Beside sixteenths, since a small broken range would be diluted.
PREDICTION_BINS = 10
MOST_LEVEL_SCORES, COMMON_LEVEL = 120, 0.03  # The levels that are searched in pairs, at the square of their count.
CURVES_FITTED, PAIRS_FITTED, LEVELS_FITTED = 4, 3, 2  # All are screened cheaply, and only the best few fitted.
PIECES, ROWS_PER_PIECE = (4, 10), 40  # Of a linear spline.
TAIL_REACH, WIDE_PREFERENCE = 0.6, 0.98  # A curve may follow the tails so far, if that gains clearly more.
STRAIGHT = 0.75  # A curve is a bend when a line gets under this much of its gain.
NARROW_RANGE = 0.3  # Of the rows. A wider range that is off is half of a step.
ROWS_PER_FINE_BIN, FINE_PREFERENCE = 20, 0.85  # A jagged effect, as of a day's number, shows only in narrow bins.
MOST_NEIGHBOURS = 12
LEAST_SUPPLIED, MOST_SUPPLIED = 0.05, 0.98  # Of a shape, by other columns. With more they are the same column.

# Independent tries, for the Bonferroni correction. Neighbouring cuts, dates and hours give nearly the same split.
SHAPES_TRIED, STEPS_TRIED, DATES_TRIED, WINDOWS_TRIED = 3, 10, 30, 60

# Places
MOSTLY_INSIDE, NARROW_PLACE = 0.9, 0.55  # Rows share a place that holds so much of them, and so little of the table.
LARGEST_PLACE = 0.75  # With more of the rows it is the table, and its offset a plain bias.
SHARED_EFFECT = 0.35  # An effect belongs to a place only if the other rows show under this much of it.
BROKEN_SCATTER, BROKEN_OFFSET = 1.4, 0.15  # Times the variance of like rows; and the offset's part of the extra error.
PRIOR_ROWS = 10  # Where few other rows are predicted alike, a comparison leans on all others as if so many were.
BAD_INPUT_RATIO, BAD_INPUT_ROWS = 1.25, 30  # A place is searched with so many times the others' error, in so many rows.
MOST_LEVELS_BY_HOUR = 500

# Time
LEAST_PERIODS = 1.9  # What happened once is an episode.
LEAST_YEARS = 0.95  # Few test sets hold two, and after one the seasons are the likeliest reading.
SMOOTH_YEAR = 0.7  # Of the months' gain. In a single year, two harmonics must give so much, or it only wanders.
STEP_PERIODS, LEAST_STEP_PERIODS = (4, 7, 12, 24), 4  # Step numbers carry no calendar, and a guess must recur more.
FEWEST_DRIFT_STEPS = 4  # With fewer times, a creep cannot be told from a jump.
RAMP_STARTS = tuple(share / 100 for share in (*range(20, 91, 5), 94, 97))  # Of the rows.
LEAST_SOUND = 0.12  # Of the rows. An offset that starts sooner, or ends later, is a plain bias.
EPISODE_OFFSET = 1.5  # Times the typical error.
LINGERING, LINGERING_SURE = 0.2, 3.8  # A lag-one correlation, and its standard errors from zero.
UNDATED_RATIO, UNDATED_CHANCE = 1.5, 8  # Under heavy tails a variance is at times off by the second over √rows.

# A wrong stamp. Nearest first, so that a repeating series gets its shortest lag; up to a day of hours, for time zones.
LAGS = tuple(sign * steps for steps in (*range(1, 15), 24) for sign in (1, -1))
LAG_PAIRS, FEWEST_LAG_PAIRS = 2_000, 20
SQUARED_LEFT, ABSOLUTE_LEFT = 0.6, 0.8  # The most of the error that shifting may leave.
GOOD_FIT = 0.5  # Of the variance left: shifting must give a good fit, and not only a less bad one.
COPY_LEFT = 0.02  # With less left, the predictions are the earlier actuals themselves.
WORTH_REPEATING = 0.5  # With this correlation, repeating an earlier actual is as good as the mean.
SEASONAL = 1.3  # A smaller shift this many times worse than none marks a season, not a delay.
BEATS_REPEATING, UNFORESEEN = 0.95, 0.1  # A sound forecast beats the last actual, and its error follows nothing known.

# Leakage
EXACT_HIT, OF_THE_ACTUAL = 1e-4, 1e-3  # Beside the other errors, and its actual: a copy that lost some digits.
LEAST_LEAKED = 0.02
TIMES_NEAR_MISSES = 3  # Rounded predictions hit by chance about as often as they miss by a step on either side.
COARSE = 0.3  # When so many misses are by one step, the scale is too coarse for a hit to mean anything.

# A default value
DEFAULTS_TRIED, DEFAULT_NEIGHBOURS = 12, 100
DEFAULT_WORSE = 2.0  # Times its neighbours' error. A tree's leaf is about as accurate as they are.
DEFAULT_SURE, SURE_IF_ALONE = 3.5, 2.0  # Standard errors: fewer when no other value repeats half as often.
DEFAULT_VARIANCE = 0.3  # The actuals behind a default vary much as all do.

# A wrong scale, or wrong rows
SCALE_ERROR, NO_SKILL = 0.6, 1.05  # Of the actuals' variance: the least on a wrong scale, and the usual.
OTHER_SCALE, FAR_AWAY = 2.8, 4.0  # A model can be timid or bold by a factor of two. The second is in deviations.
AS_GOOD, DECISIVE = 1.25, 0.3  # An inverse is named within this factor of the best line, and is proof at this share.
BEYOND_TREND = 3.0  # Standard errors. Any two trends move together, so a scale must also show beside the trend.
TRENDING = 0.7  # A prediction that correlates so much with time may owe its slope to the trend.
LEAST_PROMISED = 0.2  # A calibrated model's correlation with the actuals is its spread over theirs.
SHORTFALL, NEAR_ZERO, NO_CORRELATION = 4.5, 3.5, 0.04  # Standard errors short of that, and from zero; or just this.
CLAIMS_MORE, NO_SKILL_SURE = 2.5, 3.0  # For no skill: standard errors short of it, and the most from zero.
NO_USE, FEWEST_FOR_SKILL = 0.1, 20  # A correlation surely below this explains under 1% of the variance.
BOLD, TOO_BOLD_FOR_NOISE = 0.55, 0.8  # Of the actuals' spread. Between the two, both causes are named.
FOLLOWS_BY_CHANCE = 1e-4  # That shuffled values seem to follow some column.

# Outliers
GAP = 3.0  # Heavy tails thin out gradually. Outliers stand this many times further out than the next row.
FAR, GROSS, ABSURD = 4.0, 14.0, 50.0  # Times the 95th percentile: the least; with no gap; beyond any tail.
OUTLIER_SHARE, ABSURD_SHARE, MOST_OUTLIERS = 0.17, 0.02, 0.02  # Of the error, twice, and of the rows.
UNLIKE_LEVELS, FEWEST_FOR_SPREAD = 2.5, 30  # Levels whose spreads differ so many times, each in so many rows.
SMALL_TABLE = 500  # In one, an outlier bends the fit towards itself.
FITTED_HERE = 1e-3  # Residuals this unrelated to the prediction come from least squares on these very rows.

# Special days
FEWEST_DAYS, ODD_DAYS, ODD_DAYS_HOLD = 28, 0.03, 0.2  # Of normal errors, the worst 3% of days on one side hold 16%.
ODD_DAY, LONE_DAY = 3.0, 4.5  # Deviations of a day's mean: beside a calendar, and by itself.
CALENDAR_YEARS, YEARS_AHEAD = 4, 3  # The latest years choose the country. Its holidays are saved so far ahead.
FEWEST_HOLIDAYS, HOLIDAYS_COVER = (
    3,
    0.5,
)  # A calendar fits if so many are off, and they hold this of the odd days' error.
CLEAR_COUNTRY = 6  # Days' worth of error within which calendars tie. The one with fewest holidays to spare then wins.
IDLE_HOLIDAYS = 3  # A calendar that fits has at most so many ordinary holidays for each that is off.
CALENDAR_DAYS, CALENDARS_TRIED, HOLIDAY_SURE = (
    90,
    10_000,
    2.5,
)  # Countries times holidays; and standard errors for each.
DAYS_BESIDE, MOST_LONE_DAYS = 10, 12  # A day is compared with so many on each side.
DAYS_PREFERENCE = {"monthly": 1.2, "holidays": 1.15, "yearly": 1.1, "": 1.0}  # The more that it foretells, the better.

# Limits
LEAST_CLIPPED, LEAST_PILE, MOST_PILE = 0.01, 0.015, 0.4  # Of the rows. A larger pile is the target's usual value.
PILE_HEIGHT, NEAR_PILE = 2.0, 0.1  # Times the common values beside it, which are those of so many of the rows.
CLIP_SURE, LEAST_BEYOND = 4.0, 0.4  # Standard errors past the trend; and actuals past it, unlike at zero sales.
TIMID_SLOPE = 0.4  # When the other residuals rise so steeply, the whole model is timid.
FEWEST_PREDICTIONS = 5  # With fewer distinct ones, each is a pile.
CROSSED, OFTEN_CROSSED = 0.15, 0.3  # A model that learned from uncut values predicts past the limit so often.
NATURAL_PILE, RATING_SCALE, USUAL_LIMITS = 0.22, 7, (0, 1, 100)  # What a target may simply be like.
CAP_REACH = 2.0  # A limit cuts the errors of rows predicted within so many median errors of it.
FEWEST_TRAINED, LEAST_SHIFTED = 20, 0.02
TIMES_CHANCE = 8  # With no shift, one row in every (training rows + 1) passes each end.
SHIFT_SHARE = 0.15  # A model that extrapolates well is not at fault.

# Spread
LUMPY = 0.2  # When one value holds so many of the actuals, as in sparse counts or ratings, spread varies by nature.
SPREAD_RATIO, SPREAD_ROWS = 1.6, 40  # The noisiest fifth over the quietest, and the fewest rows for fifths.
NOISE_RATIO, LOCAL_NOISE_RATIO = 1.7, 1.5  # A level's errors over the others', and over those predicted alike.
FEWEST_NOISY, MOST_NOISY = 15, 0.6

# Columns from after the fact
KNOWS_THE_ERROR, HINDSIGHT_SURE = 2.5, 4.0  # Standard errors, for a name that hints at the error, and at the actual.
THROUGH_THE_ACTUAL = 0.5  # It follows the error at least this much as steeply as it follows the prediction.
CUT_SKEW = 0.7  # How far the errors of the two outer levels must lean apart, as the ends of a cut bell curve do.
CALIBRATED, UNBIASED = (
    0.05,
    0.15,
)  # A forecast's error follows it by under this correlation, and has this offset at most.
HOLE = 0.25  # Of the small errors that a level with its spread should have.
RIVAL_ERROR, RIVAL_SCALE = (
    3.0,
    0.5,
)  # Another forecast errs at most so many times as much, or by this of the actuals' size.

# Target proxies
PROXY_ROWS, IDENTITY_ROWS = 2_000, 200  # An identity shows in so many rows as well as in all.
FEWEST_FOR_PROXY = 30  # In fewer rows, honest columns line up with the answer by chance.
COPY, COPY_OF_SPREAD = 0.03, 0.004  # How far a copy may be off: of the typical error, and of its source's spread.
TURNS, SOME_ORDER = 0.01, 0.8  # Sorted by its source, a function turns so seldom beside a shuffle; a rounded one less.
ROWS_PER_BIN = 5
REAL_GAP, MOST_CUTS = 5.0, 0.9  # Bins are cut from a continuum, but in a thin tail a few cuts fall in gaps by chance.
DIP = 2.5  # A flag that the model uses leaves few predictions between its two humps: so many times as thin.
MOSTLY_HOLDS, ROUNDED = 0.7, 0.01  # An identity holds in so many rows, to within this share of the spread.
NEARLY = 0.3  # Of a price's spread, that the column which stands for it leaves.
SAME_PRICE = 0.0005  # Among many values a few lie close by chance. A list of prices repeats far more exactly.
EXPONENT_ERROR = 0.15  # The largest standard error at which the actual's exponent can be called 1.
LEAST_PRICE_SPREAD, UNRELATED = 0.02, 0.2  # A price varies, unlike a close honest proxy, and follows no other column.
