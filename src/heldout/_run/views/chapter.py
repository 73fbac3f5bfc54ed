"""The chapter of `evaluate` and of `score`."""

from heldout._render.blocks import Block, Paragraph, TextTable
from heldout._render.parts import Chapter, Section
from heldout._results.frame import closing, split_screen, title, with_explanation
from heldout._results.metric_words import explained
from heldout._run.run import Run
from heldout._run.views import curves as run_curves
from heldout._run.views import errors as run_errors
from heldout._run.views import fits as run_fits
from heldout._run.views import models as run_models
from heldout._run.views import verdict
from heldout._run.views.plotted_models import plotted_models


def run_chapter(run: Run) -> Chapter:
    apart = run.subgroups._summary() if run.subgroups else ()
    opening, rest = split_screen([block for block in run._blocks() if block not in apart])
    higher = run._record.measure.higher_is_better
    opening = with_explanation(opening, explained(run.metric, run.task, run.positive, higher))
    tables: list[Block] = [block for block in rest if isinstance(block, TextTable)]
    notes = [block for block in rest if not isinstance(block, TextTable)]
    if run._record.study == "evaluate" and run._record.own_models:
        # It explains the table, which the other notes stand far below.
        tables.append(times := Paragraph(verdict.times(run._record)))
        notes = [[p for p in b if p != times] if isinstance(b, list) else b for b in notes]
    sections = [run_models.models(run, tables)]
    if (plotted := plotted_models(run)) is not None:
        sections += [
            run_models.differences(run, plotted),
            run_errors.confusion(run, plotted),
            *run_curves.sections(run, plotted),
            run_errors.residuals(run, plotted),
            run_errors.subgroups(run, plotted),
            run_errors.worst_rows(run, plotted),
            run_fits.settings(run),
            run_fits.usage(run),
        ]
    sections.append(Section("Notes", notes))
    sections += closing(run.methods, run.provenance)
    study = "Evaluation" if run._record.study == "evaluate" else "Scored predictions"
    return Chapter(title(study, run.provenance), opening, sections, list(run.models))
