"""Review a tariff that leaves out the area, against a flat one: python examples/claims.py"""

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import regdiag

# Simulated motor policies. Young drivers claim more, and so does area F.
rng, rows = np.random.default_rng(0), 60_000
policies = pd.DataFrame({"age": rng.integers(18, 80, rows), "area": rng.choice(list("ABCDEF"), rows)})
policies["years"] = rng.uniform(0.05, 1, rows).round(2)
rate = 0.15 * np.exp(-0.02 * (policies.age - 45)) * np.where(policies.area == "F", 1.6, 1)
policies["claims"] = rng.poisson(rate * policies.years)
train, test = policies[: rows // 2], policies[rows // 2 :]

# The fit states its own family and exposure. For a file, pass --family poisson --exposure years.
tariff = smf.glm("claims ~ age", train, family=sm.families.Poisson(), exposure=train.years).fit()
flat = test.years * train.claims.sum() / train.years.sum()
gates = ["deviance <= baseline", {"rule": "actual_over_expected <= 1.2", "each": "area"}]
report = regdiag.diagnose_model(tariff, test, "claims", model="motor-claims", baseline=flat, gates=gates)
print(report)
print(*report.save("reports"), sep="\n")
