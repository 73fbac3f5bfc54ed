from sklearn.decomposition import PCA
from sklearn.ensemble import VotingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from heldout._engine.fitting import configure


def seeds_of(model):
    return [value for name, value in model.get_params().items() if name.endswith("random_state")]


def test_every_unseeded_part_gets_a_seed_of_its_own_and_a_given_seed_stays():
    voters = VotingRegressor([("a", DecisionTreeRegressor()), ("b", DecisionTreeRegressor())])
    model = make_pipeline(make_pipeline(PCA(), PCA(random_state=7)), "passthrough", voters)
    assert seeds_of(configure(model, {}, 2**31 - 2)) == [2**31 - 2, 7, 2**31 - 1, 0]
    assert seeds_of(model) == [None, 7, None, None]
