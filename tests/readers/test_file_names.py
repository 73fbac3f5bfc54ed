import pytest

from heldout._readers.several.names import pattern_by_folder, read_names
from heldout._util.errors import InputError


@pytest.mark.parametrize(
    ("pattern", "path", "model", "seed"),
    [
        (None, "out/llama3.1.JSONL.gz", "llama3.1", None),
        (None, "bert.large", "bert.large", None),
        ("{model}_seed{seed}", "out/res_net_seed12.csv.gz", "res_net", "12"),
        ("{model}_seed{seed}.csv", "a_seed1.csv.gz", "a", "1"),
        ("{model}_seed{seed}*", "a_seed12_final.csv", "a", "12"),
        ("{model}.*", "llama3.1.csv", "llama3.1", None),
        ("{model}{seed}", "net12.csv", "net", "12"),
        ("{seed}_{model}", "1_resnet_50.csv", "resnet_50", "1"),
        ("*{seed}", "run12.csv", None, "12"),
        ("{model}-{seed}", "gpt-4-b.csv", "gpt-4", "b"),
        ("./runs/{model}/seed{seed}/preds.csv", "/x/runs/a/seed3/preds.csv", "a", "3"),
        ("../runs/{model}/{seed}/*", "../runs/a/version_0/p.csv", "a", "version_0"),
        ("runs/{model}/**/p", "runs/a/b/c/p.csv", "a", None),
        ("{model}/{model}_{seed}", "a_1/a_1_2.csv", "a_1", "2"),
        ("({model})+[x]%s$", "(a)+[x]%s$.csv", "a", None),
    ],
)
def test_what_a_name_says(pattern, path, model, seed):
    (name,) = read_names([path], pattern)
    assert (name.model, name.seed) == (model, seed)


@pytest.mark.parametrize(
    ("pattern", "paths", "message"),
    [
        (
            "{model}_seed{seed}",
            ["a_seed1.csv", "a_seed1_old.csv"],
            "a_seed1_old.csv does not match",
        ),
        ("{model}_seed{seed}", ["a_seed1 (1).csv"], "does not match"),
        ("{model}.x", ["abx.csv"], "does not match"),
        ("{model}_\\d+", ["a_1.csv"], "does not match"),
        ("{model.__class__}", ["a.csv"], "its only fields are"),
        ("{model}_{seed:03d}", ["a_001.csv"], "its only fields are"),
        ("{model", ["a.csv"], "its only fields are"),
        ("", ["a.csv"], "is empty"),
        (None, ["a.csv", "./a.csv"], "given twice"),
        (None, ["a.csv", "-"], "standard input"),
    ],
)
def test_refusals(pattern, paths, message):
    with pytest.raises(InputError, match=message):
        read_names(paths, pattern)


def test_the_suggested_pattern_tells_the_files_apart():
    paths = ["runs/a/seed1/test/p.csv", "runs/a/seed2/test/p.csv"]
    names = read_names(paths, pattern_by_folder(*paths))
    assert [(name.model, name.seed) for name in names] == [("a", "1"), ("a", "2")]
