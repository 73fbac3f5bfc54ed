"""The description of `evaluate` and of `score`."""

from heldout._checks.finding import finding_paragraph
from heldout._render.blocks import Block, Paragraph
from heldout._render.description import Description, Section
from heldout._results.metric_words import explained
from heldout._run.optimistic import optimistic_blocks
from heldout._run.run import Run
from heldout._run.views import curves as run_curves
from heldout._run.views import errors as run_errors
from heldout._run.views import fits as run_fits
from heldout._run.views import models as run_models
from heldout._run.views import score_verdict, verdict
from heldout._run.views.plotted_models import plotted_models


def describe(run: Run) -> Description:
    record = run._record
    fitted = record.study == "evaluate"
    tables: list[Block]
    if fitted:
        text, tables, notes = verdict.verdict(run), [verdict.table(run)], verdict.details(run)
    else:
        text, tables, notes = score_verdict.screen(run)
    # It explains the table, so the report keeps it there and not among the notes.
    times = [Paragraph(verdict.times(record))] if fitted and record.own_models else []
    optimistic = optimistic_blocks(run._estimates) if fitted else []
    return Description(
        title="Evaluation" if fitted else "Scored predictions",
        verdict=text,
        findings=[finding_paragraph(finding) for finding in run.findings],
        tables=[*tables, *(run.subgroups._summary() if run.subgroups else ())],
        notes=[*times, *notes],
        appendix=optimistic,
        explanation=explained(run.metric, run.task, run.positive, record.measure.higher_is_better),
        models=list(run.models),
        build_sections=lambda own: _sections(
            run, [*tables, *times, *optimistic], [notes, own.findings_of("note")]
        ),
    )


def _sections(run: Run, tables: list[Block], notes: list[Block]) -> list[Section]:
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
    return [*sections, Section("Notes", notes)]
