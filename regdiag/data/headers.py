"""What a header hints at. A hint alone decides nothing: the values must bear it out."""

import re
from collections.abc import Collection

from regdiag.words import words_in

# Words are in lower case and without accents. In scripts that have no spaces, any part of a header counts.
PREDICTION = frozenset(
    """pred preds predict predicted prediction predictions predictedvalue ypred yhat hat forecast forecasts forecasted
    fcst fc fitted estimate estimated estimation oof projected projection prediccion predicciones predicho predicha
    predichos pronostico pronosticado estimado estimada previsto prevista previstos previsao previsoes predito predita
    predicao predit predite prevu prevue prevision previsions estime vorhersage vorhergesagt prognose geschatzt
    predetto previsione stimato voorspelling voorspeld prognoza predykcja tahmin tahmini prediksi ramalan peramalan
    прогноз предсказание предсказанное предсказанная 预测 預測 予測 推定 예측 dự""".split()
)
MODEL = frozenset(
    "model models baseline benchmark naive snaive persistence climatology walk challenger champion candidate ensemble"
    " blend stack stacked arima sarima sarimax ets ces theta holt winters croston tbats mstl prophet lstm gru rnn cnn"
    " mlp nn ann tcn tft nbeats nhits deepar transformer chronos xgb xgboost lgb lgbm lightgbm gbm gbr gbdt catboost"
    " boost boosting rf forest tree ols lr linear linreg ridge lasso elasticnet svr svm knn glm gam regression"
    " regressor".split()
)
ACTUAL = frozenset(
    """actual actuals observed observation obs true ytrue truth groundtruth real realised realized measured outcome
    experimental reales observado observada verdadero verdadeiro realizado reel reelle observe ist istwert tatsachlich
    gemessen reale effettivo werkelijk rzeczywista rzeczywiste gercek aktual asli sebenarnya факт фактическое
    фактическая истинное реальная 实际 真实 實際 真實 观测 实测 実測 実績 実際 正解 실제 실측 관측 thực""".split()
)
ERROR = frozenset(
    """error errors err residual residuals resid ape mape smape mae mse rmse miss missed correct incorrect wrong
    accurate accuracy within covered outlier erro erreur fehler residuo selisih hata ошибка
    误差 残差 誤差 오차 잔차""".split()
)
# These may tell of what came after the fact, or just as well of an input.
AFTERWARDS = frozenset(
    """was were did after post late early delayed returned cancelled canceled resolved completed exceeded met failed
    success successful rating review feedback complaint refund satisfaction alert anomaly hit""".split()
)
BANDS = frozenset("final result bucket band bin tier".split())
# With one of these, a column was known in time.
EARLIER = frozenset(
    "lag lagged last prev previous prior past rolling roll yesterday ago historical ma ewm ly py ytd".split()
)
# Chinese, Japanese and Korean begin here.
UNSPACED = "\u3040"
END_OF_INTERVAL = re.compile(r"(?i)(.*?)[-_. ]?(?:lo|hi|low|high|lower|upper)(?:[-_. ]?\d\d(?:\.\d+)?)?")


def tokens(name: str) -> set[str]:
    lower, capitals = re.findall("[a-z]+", name.lower()), re.findall("[A-Z]{2,}(?![a-z])", name)
    return {*words_in(name), *(lower if name.isascii() else ()), *map(str.lower, capitals)}


def mentions(name: str, vocabulary: Collection[str]) -> bool:
    unspaced = () if name.isascii() else (word for word in vocabulary if word >= UNSPACED)
    return not tokens(name).isdisjoint(vocabulary) or any(word in name for word in unspaced)


def hints(name: str, vocabulary: Collection[str]) -> bool:
    return mentions(name, vocabulary) and not mentions(name, EARLIER)


def intervals_among(names: Collection[str]) -> dict[str, list[str]]:
    """The columns that come with both ends of an interval, as only something predicted does, each with those ends."""
    ends: dict[str, list[str]] = {}
    for name in names:
        if found := END_OF_INTERVAL.fullmatch(name):
            ends.setdefault(found[1], []).append(name)
    return {stem: found for stem, found in ends.items() if stem in names and found[1:] and not hints(stem, ACTUAL)}
