import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss, mean_squared_error, roc_auc_score

SIZE = 60
COMPARE = "--scores p --item id --higher-is-better"
SCORE = "--truth y --scores p --row id"
PATTERN = "--name-pattern {model}_seed{seed}"
ROWS = pd.DataFrame({"id": np.arange(SIZE), "y": np.arange(SIZE) % 2})
ROWS = ROWS.assign(g=ROWS.id // 3, w=1 + ROWS.id % 5 / 3, f=ROWS.id // 15)


def predicted(seed, **columns):
    noise = np.random.default_rng(seed).random(SIZE)
    return ROWS.assign(p=(0.25 * ROWS.y + 0.75 * noise).round(6), **columns)


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Saves each frame in a row order of its own, but the first, and runs a command on them."""
    monkeypatch.chdir(tmp_path)

    def run(command, files, flags, *, shuffle=True):
        for number, (name, frame) in enumerate(files.items()):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            lines = frame.sample(frac=1, random_state=number) if number and shuffle else frame
            if ".jsonl" in name:
                lines.to_json(name, orient="records", lines=True)
            else:
                (lines.to_parquet if ".parquet" in name else lines.to_csv)(name, index=False)
        return cli(command, *files, *flags.split(), "--json")

    return run


def figures(finished):
    assert finished.code == 0, finished.err
    result = finished.json
    # The scores are named after their column where all models share one.
    return {
        "models": result["models"],
        "comparisons": [c | {"metric": None} for c in result["comparisons"]],
    }


def refusal(finished):
    assert finished.code == 2
    return " ".join(finished.err.split())


def notes(finished):
    return " ".join(finished.json["notes"])


both = pytest.mark.parametrize(("command", "flags"), [("compare", COMPARE), ("score", SCORE)])


def test_one_file_a_system_in_mixed_formats_gives_the_paired_t_test(run):
    a, b, c = map(predicted, range(3))
    files = {"llama3.1.csv.gz": a, "b.jsonl": b, "c.parquet": c}
    result = figures(run("compare", files, COMPARE))
    assert list(result["models"]) == ["llama3.1", "b", "c"]
    assert result["models"]["c"]["value"] == pytest.approx(c.p.mean())
    assert result["comparisons"][0]["p_value"] == pytest.approx(stats.ttest_rel(a.p, b.p).pvalue)


@both
def test_every_layout_of_models_and_seeds_gives_what_one_wide_file_gives(run, command, flags):
    runs = {(m, s): predicted(10 * i + s) for i, m in enumerate("abc") for s in range(3)}
    by_seed = [ROWS.assign(**{m: runs[m, s].p for m in "abc"}, seed=s) for s in range(3)]
    flags += " --group g"
    wide = flags.replace("--scores p", "--scores a,b,c")
    expected = figures(run(command, {"all.csv": pd.concat(by_seed)}, f"{wide} --seed-column seed"))
    by_model = {f"{m}.csv": pd.concat(runs[m, s].assign(seed=s) for s in range(3)) for m in "abc"}
    layouts = [
        ({f"{m}_seed0{s}.csv": one for (m, s), one in runs.items()}, f"{flags} {PATTERN}"),
        (
            {f"runs/{m}/seed{s}/preds.csv": one for (m, s), one in runs.items()},
            flags + " --name-pattern runs/{model}/seed{seed}/preds.csv",
        ),
        ({f"s{s}.csv": one for s, one in enumerate(by_seed)}, wide + " --name-pattern s{seed}"),
        (
            {f"s{s}.csv": one for s, one in enumerate(by_seed)},
            wide + " --name-pattern * --seed-column seed",
        ),
        (by_model, f"{flags} --seed-column seed"),
    ]
    for files, own in layouts:
        assert figures(run(command, files, own)) == expected


@both
def test_models_may_have_different_seeds(run, command, flags):
    runs = {("a", 1): predicted(1), ("a", 2): predicted(2)}
    runs |= {("b", seed): predicted(10 + seed) for seed in (2, 3, 4)}
    wide = pd.concat(
        ROWS.assign(seed=s, **{m: one.p for (m, own), one in runs.items() if own == s})
        for s in (1, 2, 3, 4)
    )
    columns = flags.replace("--scores p", "--scores a,b")
    expected = figures(run(command, {"all.csv": wide}, f"{columns} --seed-column seed"))
    files = {f"{m}_seed{s}.csv": one for (m, s), one in runs.items()}
    assert figures(run(command, files, f"{flags} {PATTERN}")) == expected
    files = {f"{s}.csv": one.dropna(axis=1) for s, one in wide.groupby("seed")}
    assert figures(run(command, files, columns + " --name-pattern {seed}")) == expected


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "yes")])
def test_predicted_labels_of_models_with_different_seeds(run, labels):
    files = {}
    for seed, model in enumerate("aabbb"):
        right = np.take(labels, predicted(seed).p > 0.5)
        files[f"{model}_seed{seed}.csv"] = ROWS.assign(y=np.take(labels, ROWS.y), p=right)
    finished = run("score", files, f"{SCORE} {PATTERN}".replace("scores", "predictions"))
    accuracies = [np.mean(one.y == one.p) for one in files.values()]
    assert value(finished, "a", "accuracy") == pytest.approx(np.mean(accuracies[:2]))
    assert value(finished, "b", "accuracy") == pytest.approx(np.mean(accuracies[2:]))


def test_long_files_name_their_systems_in_a_column(run):
    files = {
        f"s{s}.csv": pd.concat(predicted(s + 5 * i, system=m) for i, m in enumerate("ab"))
        for s in range(3)
    }
    whole = pd.concat(one.assign(seed=s) for s, one in enumerate(files.values()))
    flags = f"{COMPARE} --model system"
    expected = figures(run("compare", {"all.csv": whole}, f"{flags} --seed-column seed"))
    assert figures(run("compare", files, flags + " --name-pattern s{seed}")) == expected
    assert "both name the systems" in refusal(
        run("compare", files, flags + " --name-pattern {model}")
    )


def test_columns_of_several_models_in_named_files(run):
    files = {"a.csv": predicted(0, q=0.5), "b.csv": predicted(1, q=0.25)}
    finished = run("compare", files, COMPARE.replace("p ", "p,q "))
    assert list(figures(finished)["models"]) == ["a/p", "a/q", "b/p", "b/q"]
    assert finished.json["models"]["b/q"]["value"] == 0.25
    assert "If the files are seeds" in notes(finished)


def test_true_and_false_from_a_harness_with_several_samples(run):
    a = pd.concat(predicted(seed) for seed in range(4)).assign(p=lambda t: t.p > 0.5)
    b = predicted(9).assign(p=lambda t: (t.p > 0.5) * 1.0)
    a["doc"] = [{"choices": [1, 2]}] * len(a)
    models = figures(run("compare", {"a.jsonl": a, "b.jsonl.gz": b}, COMPARE))["models"]
    assert [models[m]["value"] for m in "ab"] == pytest.approx([a.p.mean(), b.p.mean()])
    doubled = {"a.jsonl": pd.concat([a, a.iloc[[7]]]), "b.csv": b}
    assert "a.jsonl has the ID '7' on 5 lines, the last at line 241, but most IDs on 4" in refusal(
        run("compare", doubled, COMPARE)
    )


@both
@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (int, "{:03}".format, "b.csv"),
        ("{:03}".format, float, "b.parquet"),
        (float, str, "b.parquet"),
        (lambda i: str(10**24 + i), lambda i: str(10**24 + i), "b.jsonl"),
        (lambda i: 2**60 + i, lambda i: str(2**60 + i), "b.parquet"),
        (lambda i: f"{i // 2:0{3 + i % 2}}", lambda i: f"{i // 2:0{3 + i % 2}}", "b.jsonl"),
    ],
)
def test_spellings_of_ids(run, command, flags, first, second, name):
    a, b = predicted(0), predicted(1)
    files = {"a.csv": a.assign(id=a.id.map(first)), name: b.assign(id=b.id.map(second))}
    difference = figures(run(command, files, flags))["comparisons"][0]
    plain = figures(run(command, {"a.csv": a, "b.csv": b}, flags))["comparisons"][0]
    for key in ("difference", "p_value"):
        assert difference[key] == pytest.approx(plain[key])


@both
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop([7, 9]), "{} lacks the ID '7' (line 9 of {}) and 1 more"),
        (lambda t: pd.concat([t, t[:1].assign(id=99)]), "{} has the ID '99' (line 62), which {}"),
        (
            lambda t: pd.concat([t, t[7:8]]),
            "{} has the ID '7' more than once, at line 9 and line 62",
        ),
        (lambda t: t.assign(id=t.id.mask(t.id == 7)), "column 'id' is missing at line 9 of {}"),
        (lambda t: t.assign(p=t.p.mask(t.id == 7))[::-1], " at line 54 of {}"),
        (lambda t: t.assign(p=t.p.astype(object).mask(t.id == 7, "oops")), "in {}, column 'p'"),
        (lambda t: t.drop(columns="p"), "column 'p' is not in {}"),
        (lambda t: t.drop(columns="id"), "column 'id' is not in {}"),
    ],
)
def test_the_file_at_fault_is_named(run, command, flags, change, message):
    for bad, other in (("x/a.csv", "b.csv"), ("c.csv", "x/a.csv")):
        files = {name: predicted(i) for i, name in enumerate(("x/a.csv", "b.csv", "c.csv"))}
        files[bad] = change(files[bad])
        assert message.format(bad, other) in refusal(run(command, files, flags, shuffle=False))


@pytest.mark.parametrize("column", ["y", "g", "w", "f", "site", "amount"])
def test_a_column_that_differs_is_refused(run, column):
    a, b = (predicted(seed, site=ROWS.id % 3, amount=ROWS.w * 3) for seed in range(2))
    b.loc[8, column] = 1
    flags = f"{SCORE} --group g --weight w --fold f --by site --cost fn=amount,fp=1"
    text = refusal(run("score", {"a.csv": a, "b.csv": b[::-1]}, flags, shuffle=False))
    assert f"column '{column}' differs for the ID '8': it has '1' at line 53 of b.csv, but" in text
    assert "at line 10 of a.csv" in text


@both
def test_refusals_of_the_files_as_a_whole(run, command, flags):
    a, b = predicted(0), predicted(1)
    files = {"r/a/preds.csv": a, "r/b/preds.csv": b}
    assert 'as in --name-pattern "{model}/*"' in refusal(run(command, files, flags))
    assert (
        list(figures(run(command, files, flags + " --name-pattern {model}/*"))["models"])[1] == "b"
    )
    without = flags.replace("--item id", "").replace("--row id", "")
    assert "never by the order of their lines" in refusal(run(command, files, without))
    twins = {"a_seed1.csv": a, "a_seed01.parquet": b}
    assert "both hold the model 'a' under the seed '1'" in refusal(
        run(command, twins, f"{flags} {PATTERN}")
    )
    seeded = {"a_seed1.csv": a.assign(s=1), "a_seed2.csv": b.assign(s=1)}
    assert "differs from the seed in the file's name at line 2 of a_seed2.csv" in refusal(
        run(command, seeded, f"{flags} {PATTERN} --seed-column s")
    )
    rounded = {"a.csv": a.assign(id=2 * a.id + 2**53), "b.parquet": b.assign(id=2 * b.id + 2.0**53)}
    assert "Export the keys as text" in refusal(run(command, rounded, flags))
    regrouped = {"a.csv": a, "b.csv": b.assign(g=b.g.mask(b.id == 8, 0))}
    assert "column 'g' differs for the ID '8'" in refusal(
        run(command, regrouped, f"{flags} --group g")
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((0, 1), (False, True)),
        ((False, True), (0.0, 1.0)),
        (("no", "yes"), ("No", "Yes")),
        ((0, 1), ("no", "yes")),
        (("no", "yes"), (0, 1)),
    ],
)
def test_a_truth_and_predictions_in_other_spellings(run, first, second):
    a, b = (predicted(seed).assign(p=lambda t: (t.p > 0.5) * 1) for seed in range(2))
    files = {
        name: one.assign(y=np.take(labels, one.y), p=np.take(labels, one.p))
        for name, one, labels in (("a.csv", a, first), ("b.jsonl", b, second))
    }
    flags = SCORE.replace("scores", "predictions")
    alike = {
        "a.csv": files["a.csv"],
        "b.csv": b.assign(y=np.take(first, b.y), p=np.take(first, b.p)),
    }
    finished = run("score", files, flags)
    assert figures(finished) == figures(run("score", alike, flags))
    assert value(finished, "b", "accuracy") == pytest.approx(np.mean(b.y == b.p))


def value(finished, model, metric):
    return figures(finished)["models"][model]["metrics"][metric]["value"]


def test_a_quantity_may_be_a_float32_in_one_file(run):
    truth = np.random.default_rng(5).normal(size=SIZE)
    a, b = predicted(0, y=truth), predicted(1, y=truth.astype("float32"))
    finished = run("score", {"a.csv": a, "b.parquet": b}, SCORE.replace("scores", "predictions"))
    assert value(finished, "b", "mse") == pytest.approx(mean_squared_error(truth, b.p))


def test_probabilities_in_different_orders(run):
    classes, rng = ["cat", "dog", "eel"], np.random.default_rng(0)
    rows = ROWS[["id"]].assign(y=rng.choice(classes, SIZE))
    a, b = (rows.join(pd.DataFrame(rng.dirichlet([2] * 3, SIZE), columns=classes)) for _ in "ab")
    flags = "--truth y --row id --probabilities dog,cat,eel"
    finished = run("score", {"a.csv": a, "b.csv": b.iloc[:, ::-1]}, flags)
    assert value(finished, "b", "log_loss") == pytest.approx(log_loss(b.y, b[classes]))


@pytest.mark.parametrize("labelled", [False, True])
def test_repeated_cross_validation(run, labelled):
    a, b = (
        pd.concat(predicted(seed + r, repeat=r, f=(ROWS.id + r) % 4) for r in range(2))
        for seed in (0, 5)
    )
    if labelled:
        a, b = (
            t.assign(f="Fold" + t.f.astype(str) + ".Rep" + t.pop("repeat").astype(str))
            for t in (a, b)
        )
    flags, wide = f"{SCORE} --fold f", a.assign(a=a.p, b=b.p.to_numpy())
    expected = figures(run("score", {"all.csv": wide}, flags.replace("--scores p", "--scores a,b")))
    assert figures(run("score", {"a.csv": a, "b.csv": b}, flags)) == expected


def test_explain_subgroups_costs_and_the_gate(run):
    about = {"site": np.take(["n", "s", "e"], ROWS.id % 3), "amount": ROWS.w * 3}
    a, b = predicted(0, latency=1), predicted(1, latency=2, **about)
    flags = f"{SCORE} --weight w --by site --cost fn=amount,fp=4 --explain --require b>=0"
    finished = run("score", {"a.csv": a, "b.csv": b}, flags)
    wide = ROWS.assign(a=a.p, b=b.p, **about)
    expected = run("score", {"all.csv": wide}, flags.replace("--scores p", "--scores a,b"))
    assert finished.json["slices"] is not None
    for key in expected.json.keys() - {"notes", "provenance"}:
        assert finished.json[key] == expected.json[key], key
    assert value(finished, "b", "auc") == pytest.approx(roc_auc_score(b.y, b.p, sample_weight=b.w))
    assert "differs between the files: 'latency'" in notes(finished)
    assert run("score", {"a.csv": a, "b.csv": b}, f"{SCORE} --require b>=0.999").code == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(p=t.p.mask(t.id == 4)), "column 'p' is missing at line 6 of b.csv"),
        (lambda t: t.assign(p=t.p.mask(t.id == 4, 7)), "has the label '7' at line 6 of b.csv"),
        (lambda t: t.assign(p=None), "column 'p' is empty in b.csv"),
        (
            lambda t: t.assign(y=t.y.map("0{}".format), p=t.p.map("0{}".format)),
            "'00' at line 2 of b",
        ),
    ],
)
def test_bad_labels_in_a_later_file(run, change, message):
    files = {"a.csv": ROWS.assign(p=ROWS.y), "b.csv": change(ROWS.assign(p=ROWS.y))}
    flags = SCORE.replace("scores", "predictions")
    assert message in refusal(run("score", files, flags, shuffle=False))


def test_seeds_in_names_without_a_pattern_get_a_note(run):
    files = {f"a_seed{seed}.csv": predicted(seed) for seed in range(2)}
    assert "If the names hold seeds" in notes(run("compare", files, COMPARE))


@pytest.mark.parametrize("others", [{}, {"b.csv": predicted(1)}], ids=["alone", "joined"])
def test_habits_of_tables_of_scores(run, others):
    a = predicted(0)
    for failed in (a.id == 3, a.id > 3):
        mixed = {"a.jsonl": a.assign(p=a.p.astype(object).mask(failed, False))}
        first, *_ = figures(run("compare", mixed | others, COMPARE))["models"].values()
        assert first["value"] == pytest.approx(a.p.mask(failed, 0).mean())
    summed = pd.concat([a, pd.DataFrame({"id": ["Average"], "p": round(a.p.mean(), 2)})])
    text = refusal(run("compare", {"a.csv": summed} | others, COMPARE))
    assert "line 62 of a.csv is a row of means" in text
    topics = np.take(["law", "math", "Math"], a.id % 3)
    files = {name: one.assign(g=topics) for name, one in ({"a.csv": a} | others).items()}
    assert "'math' and 'Math' in 'g'" in notes(run("compare", files, f"{COMPARE} --group g"))


def test_a_report_overwrites_none_of_the_joined_files(run, cli, tmp_path):
    files = {f"{name}.csv": predicted(seed) for seed, name in enumerate("abc")}
    for command, flags in (("compare", COMPARE), ("score", SCORE)):
        assert run(command, files, f"{flags} -o {command}").code == 0
        before = (tmp_path / "c.csv").read_text()
        assert "name of the result's data" in refusal(cli("report", command, "-o", "c.csv"))
        assert (tmp_path / "c.csv").read_text() == before


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_false_among_numbers_counts_as_0_without_a_warning(run, name):
    cells = [0.5, False, 0.25, True] * 15
    lines = ROWS.assign(p=list(map(str, cells)) if "parquet" in name else cells)
    finished = run("compare", {name: lines}, COMPARE)
    assert figures(finished)["models"]["p"]["value"] == 0.4375
    assert "as text" not in finished.err


def test_a_list_of_scores_gets_no_advice_to_drop_it(run):
    text = refusal(run("compare", {"a.jsonl": ROWS.assign(p=[[1, 0]] * SIZE)}, COMPARE))
    assert "Flatten it" in text
    assert "--drop" not in text
