"""Which of a run's models its pictures show."""

from dataclasses import dataclass

from heldout._render.blocks import Paragraph
from heldout._render.style import COLOUR_COUNT
from heldout._run.record import DELIVERED
from heldout._run.run import Run
from heldout._util.text import count_of, shorten

# Curves sort every score. Beyond this many in all, fewer models are drawn.
MAX_SCORES = 2_000_000


@dataclass(frozen=True)
class PlottedModels:
    # The model that the verdict is about.
    lead: str
    # Whose predictions stand for it: with a choice in each fold, those of the whole procedure.
    judged: str
    # The lead and its closest rivals, in the run's order.
    drawn: list[str]
    left_out: int

    @property
    def judged_name(self) -> str:
        return "the delivered model" if self.judged == DELIVERED else shorten(self.judged, 40)

    def remark(self) -> list[Paragraph]:
        if not self.left_out:
            return []
        rest = count_of(self.left_out, "model")
        return [Paragraph(f"The curves leave out the {rest} with the worst figures.")]


def plotted_models(run: Run) -> PlottedModels | None:
    """None if every model failed."""
    record = run._record

    def shortfall(name: str) -> tuple[bool, float]:
        value = run.estimate(model=name).value
        return value is None, -record.measure.sign * (value or 0)

    ranked = sorted(record.own_models, key=shortfall)
    if not ranked:
        return None
    delivered = run.delivered.model if record.study == "evaluate" else None
    lead = delivered or ranked[0]
    most = min(COLOUR_COUNT, max(MAX_SCORES // scores_a_model(run), 1))
    best = list(dict.fromkeys([lead, *ranked]))[:most]
    drawn = [name for name in record.own_models if name in best]
    judged = DELIVERED if delivered and record.selected else lead
    return PlottedModels(lead, judged, drawn, len(ranked) - len(drawn))


def scores_a_model(run: Run) -> int:
    columns = len(run.classes or ()) if run.task == "multiclass" else 1
    return len(run._record.design.row) * columns
