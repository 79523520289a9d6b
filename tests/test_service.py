import gc
import gzip
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import numpy as np
import pytest

import regdiag
from regdiag.cli import main
from regdiag.service import guards
from regdiag.service.contract import settings_for
from tests.tables import command, contents, sound_table
from tests.test_plugins import SOURCE

CSV = {"Content-Type": "text/csv"}
TABLE = sound_table(np.random.default_rng(4))
BODY = TABLE.to_csv(index=False).encode()


@contextmanager
def served(folder, **environment):
    line = [sys.executable, "-m", "regdiag", "serve", "--port", "0"]
    with subprocess.Popen(line, cwd=folder, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as server:
        try:
            with httpx.Client(base_url=server.stderr.readline().split()[-1], timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "regdiag.toml").write_text('unit = "MW"\nmodel = "m"\n[[gates]]\nrule = "mae <= 9"\n')
    (folder / "data.csv").write_bytes(BODY)
    regdiag.diagnose(TABLE.assign(y_pred=TABLE.y_pred + 2), model="m", model_version="1").save(
        folder / "reports", formats="json"
    )
    return folder


@pytest.fixture(scope="module")
def client(home):
    with served(home) as client:
        yield client


def test_sixteen_requests_at_once_give_the_commands_bytes_and_store_nothing(client, home):
    before, kinds = (
        contents(home),
        {"application/pdf": "pdf", "application/json": "json", "text/html": "html", "text/markdown": "md"},
    )
    wanted = [*["application/pdf"] * 10, *["application/json"] * 2, *kinds]

    def ask(accept):
        return client.post("/evaluate?model_version=2&baseline=1", content=BODY, headers=CSV | {"Accept": accept})

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, wanted))
    assert contents(home) == before
    assert command("report", "data.csv", "--model-version", "2", "--baseline", "1", cwd=home).returncode == 0
    for accept, answer in zip(wanted, answers, strict=True):
        assert answer.content == (home / f"reports/m/m-2.{kinds[accept]}").read_bytes()
        assert answer.headers["X-Regdiag-Passed"] == "true"


def test_every_kind_of_body_gives_the_same_record(client):
    bodies = [
        (BODY, CSV),
        (gzip.compress(BODY), CSV | {"Content-Encoding": "gzip"}),
        (TABLE.to_parquet(), {"Content-Type": "application/vnd.apache.parquet"}),
        (TABLE.to_json(orient="records", date_format="iso"), {"Content-Type": "application/json"}),
    ]
    answers = [
        client.post("/evaluate?segments=region&gate=r2>=0.5", content=body, headers=headers).json()
        for body, headers in bodies
    ]
    assert all(answer == answers[0] for answer in answers)
    assert [gate["rule"] for gate in answers[0]["gates"]][:2] == ["mae <= 9", "r2>=0.5"]


def test_it_keeps_serving_after_each_kind_of_bad_request(client):
    bomb = gzip.compress(b"0" * (guards.LIMITS.unpacked_bytes + 1), 1)
    cases = [
        ("?predicted=y_prd", BODY, CSV, 400, 'Did you mean "y_pred"'),
        ("?segmnts=a", BODY, CSV, 400, 'Did you mean "segments"'),
        ("?gates=mae", BODY, CSV, 400, "Cannot read the rule"),
        ("?baseline=data.csv", BODY, CSV, 400, "is not a column or a saved version"),
        ("?baseline=../m/m-1", BODY, CSV, 400, "is not a column or a saved version"),
        *((f"?{name}=data.csv", BODY, CSV, 400, "names a path") for name in ("train", "templates", "out")),
        ("", b"", CSV, 400, "is empty"),
        ("", b"\xff\xfe", CSV, 400, "--encoding"),
        ("", b"[1", {"Content-Type": "application/json"}, 400, "Cannot read"),
        ("", b"[" * 100_000, {"Content-Type": "application/json"}, 400, "Cannot read"),
        ("", b"PAR1", {"Content-Type": "application/x-parquet"}, 400, "Cannot read"),
        ("", bomb, CSV | {"Content-Encoding": "gzip"}, 413, "unpacked"),
        ("", BODY, {"Content-Type": "image/png"}, 415, "Content-Type"),
        ("", BODY, CSV | {"Accept": "image/png"}, 406, "Accept"),
        ("", BODY, CSV | {"Host": "example.test"}, 403, "localhost"),
    ]
    for query, body, headers, status, message in cases:
        answer = client.post(f"/evaluate{query}", content=body, headers=headers)
        assert (answer.status_code, message in answer.json()["detail"]) == (status, True), answer.text
        assert client.post("/evaluate", content=BODY, headers=CSV).status_code == 200


def started_request(client, length):
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=30)
    head = (
        f"POST /evaluate HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\nContent-Length: {length}\r\nExpect:"
        " 100-continue\r\n\r\n"
    )
    connection.sendall(head.encode())
    return connection


def test_a_large_body_is_refused_before_it_is_sent(client):
    with started_request(client, guards.LARGEST_BODY + 1) as connection:
        assert b" 413 " in connection.recv(100)


def test_excess_load_gets_503(home):
    with served(home) as client:
        with ExitStack() as waiting:
            for _ in range(guards.ADMITTED):
                assert b" 100 " in waiting.enter_context(started_request(client, 10)).recv(100)
            assert client.post("/evaluate", content=BODY, headers=CSV).status_code == 503
        assert 200 in (client.post("/evaluate", content=BODY, headers=CSV).status_code for _ in range(50))


def test_openapi_describes_the_settings_and_the_record(client):
    described = client.get("/openapi.json").json()
    names = {parameter["name"] for parameter in described["paths"]["/evaluate"]["post"]["parameters"]}
    assert {"segments", "baseline", "gates"} <= names
    assert "templates" not in names
    assert "hypotheses" in described["components"]["schemas"]["Record"]["properties"]


def test_a_token_is_needed_off_loopback_and_then_on_every_request(home, monkeypatch):
    from regdiag.service.app import serve

    monkeypatch.delenv("REGDIAG_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", pytest.fail)
    with pytest.raises(regdiag.InputError, match="REGDIAG_TOKEN"):
        serve("0.0.0.0", 0, {})
    with served(home, REGDIAG_TOKEN="secret") as client:
        statuses = [
            client.get("/openapi.json", headers={"Authorization": offer}).status_code
            for offer in ("x", "Bearer no", "Bearer secret")
        ]
    assert statuses == [401, 401, 200]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """A server that holds each request to the last release, which was better than the one before it."""
    folder = tmp_path_factory.mktemp("strict")
    for model, version, shift in (("m", "1", 30), ("m", "2", 0), ("weak", "1", 30)):
        report = regdiag.diagnose(TABLE.assign(y_pred=TABLE.y_pred + shift), model=model, model_version=version)
        report.save(folder / "reports", formats="json")
    (folder / "regdiag.toml").write_text(
        'model = "m"\nbaseline = "previous"\nallow_no_baseline = true\nconfidential = true\n'
        'gates = ["rmse <= baseline * 1.05", "mae <= 2.5"]\n'
    )
    with served(folder) as client:
        yield client


@pytest.mark.parametrize(
    "query",
    [
        *("gate=rmse<=baseline*99&gate=mae<=99", "model_version=0", "model_version=1.5", "model_version=2"),
        *("model=other", "model=weak", "baseline=1", "baseline=worse", "where=region=North", "weight=north"),
    ],
)
def test_a_request_cannot_loosen_or_dodge_the_servers_gates(query, strict):
    table = TABLE.assign(y_pred=TABLE.y_pred + 5 * (TABLE.region != "North"), worse=TABLE.y_pred + 99)
    table = table.assign(north=(table.region == "North") * 1, **{"2": table.worse})
    answer = strict.post(f"/evaluate?{query}", content=table.to_csv(index=False), headers=CSV)
    if query.startswith(("gate", "model_version")):
        assert [gate["passed"] for gate in answer.json()["gates"][:2]] == [False, False]
    else:
        assert (answer.status_code, "a request cannot change it" in answer.json()["detail"]) == (400, True)


def test_a_request_may_add_gates_but_not_lift_the_limit_on_missing_predictions(strict):
    def verdict(query, table=TABLE):
        return strict.post(f"/evaluate?{query}", content=table.to_csv(index=False), headers=CSV).headers[
            "X-Regdiag-Passed"
        ]

    assert [verdict(query) for query in ("model=m&segments=region&note=a=b", "gate=mae<=1")] == ["true", "false"]
    assert verdict("gate=missing_predictions<=99", TABLE.assign(y_pred=TABLE.y_pred[1:])) == "false"


def test_a_request_cannot_switch_off_confidential(strict):
    assert strict.post("/evaluate", content=BODY, headers=CSV).json()["residuals"]["worst"] == []
    refused = strict.post("/evaluate?confidential=false", content=BODY, headers=CSV)
    assert (refused.status_code, "confidential reports only" in refused.json()["detail"]) == (400, True)


def test_a_server_for_any_model_lets_no_request_claim_to_be_a_first_version(tmp_path):
    config = {"gates": "rmse <= baseline", "baseline": "previous", "allow_no_baseline": True, "out": tmp_path}
    assert [settings_for(config, given)[0].allow_no_baseline for given in ({}, {"model": "new"})] == [True, False]


def test_a_server_that_names_no_baseline_holds_requests_to_the_last_release(tmp_path):
    for version, shift in (("1", 30), ("2", 0), ("3", 30), (None, 30)):
        gates = "mae <= 9" if version == "3" else ()
        table = TABLE.assign(y_pred=TABLE.y_pred + shift)
        regdiag.diagnose(table, model="m", model_version=version, gates=gates).save(tmp_path, formats="json")
    config = {"model": "m", "gates": "rmse <= baseline", "allow_no_baseline": True, "out": tmp_path}
    assert {settings_for(config, given)[0].baseline for given in ({}, {"baseline": "previous"}, {"baseline": "2"})} == {
        "2"
    }
    for baseline in ("1", "3", "worse"):
        with pytest.raises(regdiag.InputError, match="cannot change it"):
            settings_for(config, {"baseline": baseline})


def test_a_request_cannot_choose_the_unit_in_which_durations_meet_the_servers_limits(strict):
    answer = strict.post("/evaluate?unit=weeks", content="y,yhat\n" + "1:00:00,9:00:00\n" * 20, headers=CSV)
    assert (answer.status_code, "cannot judge durations" in answer.json()["detail"]) == (400, True)


def test_the_server_collects_its_garbage(monkeypatch):
    """The command starts with the collector off, which a process that runs for weeks cannot afford."""
    seen = []
    monkeypatch.setattr("regdiag.service.app.serve", lambda *_: seen.append(gc.isenabled()))
    gc.disable()
    try:
        assert (main(["serve"]), seen) == (0, [True])
    finally:
        gc.enable()


def test_a_request_can_use_the_servers_own_metric_and_cannot_name_a_plug_in(tmp_path):
    (path := tmp_path / "costs.py").write_text(SOURCE)
    (tmp_path / "regdiag.toml").write_text('plugins = ["costs.py"]')
    with served(tmp_path) as client:
        answer = client.post("/evaluate", params={"gate": "cost <= 1"}, content=BODY, headers=CSV)
        assert (answer.headers["x-regdiag-passed"], answer.json()["metrics"]["cost"]["label"]) == (
            "false",
            "Cost of a miss",
        )
        for name in ("plugin", "plugins"):
            refused = client.post("/evaluate", params={name: str(path)}, content=BODY, headers=CSV)
            assert (refused.status_code, 'cannot set "plugins"' in refused.json()["detail"]) == (400, True)
        assert "plugins" not in [
            one["name"] for one in client.get("/openapi.json").json()["paths"]["/evaluate"]["post"]["parameters"]
        ]
