import pytest

import heldout as ho
from heldout._models.user_code import load_estimator
from tests.support.data import numbers

MODEL = """
from sklearn.dummy import DummyRegressor
from twin_helper import level

class Level(DummyRegressor):
    def predict(self, X):
        return [level()] * len(X)

instance = Level()

def factory():
    return Level()
"""


def write(folder, level):
    folder.mkdir(exist_ok=True)
    (folder / "twin_model.py").write_text(MODEL)
    (folder / "twin_helper.py").write_text(f"def level():\n    return {level}\n")
    return f"{folder}/twin_model.py"


@pytest.mark.parametrize("name", ["Level", "instance", "factory"])
def test_a_class_an_instance_or_a_function(name, tmp_path):
    assert load_estimator(f"{write(tmp_path, 1)}:{name}").predict([0]) == [1]


def test_two_folders_keep_their_own_modules_of_one_name(tmp_path):
    models = {f"v{level}": f"{write(tmp_path / str(level), level)}:Level" for level in (1, 2)}
    run = ho.evaluate(models, *numbers(), plan=ho.kfold(2))
    assert run.predictions.groupby("model").prediction.max()[["v1", "v2"]].tolist() == [1, 2]


def test_an_edited_module_beside_the_file_is_loaded_again(tmp_path):
    assert load_estimator(f"{write(tmp_path, 1)}:Level").predict([0]) == [1]
    assert load_estimator(f"{write(tmp_path, 20)}:Level").predict([0]) == [20]
