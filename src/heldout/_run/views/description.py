"""The description of a run, from which both its screen and its report are rendered."""

from heldout._checks.finding import finding_paragraph
from heldout._render.blocks import Paragraph
from heldout._render.description import Description, Section
from heldout._results.metric_words import explained
from heldout._run.analyses.subgroups import short_subgroups_tables
from heldout._run.state import RunState
from heldout._run.views import (
    curves,
    decisions,
    errors,
    fits,
    importance,
    models,
    periods,
    prediction_intervals,
    score_verdict,
    selection,
    slices,
    splits,
    verdict,
)


def describe(run: RunState) -> Description:
    record, view = run.record, verdict if run.record.fitted_here else score_verdict
    tables, notes = view.tables(run), [Paragraph(note) for note in view.notes(run)]
    notes += slices.notes(run)
    # It explains the table, so the report keeps it there and not among the notes.
    times = [Paragraph(verdict.times(record))] if record.fitted_here and record.own_models else []
    training = selection.training_scores(run)

    def sections(description: Description) -> list[Section]:
        found = [models.estimates(run, [*tables, *times, *training])]
        if record.own_models:
            found += [models.differences(run), periods.section(run)]
            found += [errors.confusion(run), *curves.sections(run)]
            found += [decisions.section(run)]
            found += [
                errors.residuals(run),
                prediction_intervals.section(run),
                importance.section(run),
                errors.subgroups(run),
                slices.section(run),
                errors.worst_rows(run),
            ]
            found += [fits.hyperparameters(run), fits.time_and_size(run)]
        found += [splits.section(record)]
        return [*found, Section("Notes", [notes, description.findings_of("note")])]

    higher = record.measure.higher_is_better
    return Description(
        title="Evaluation" if record.fitted_here else "Scored predictions",
        verdict=view.verdict(run),
        findings=[finding_paragraph(finding) for finding in record.findings],
        tables=[
            *tables,
            *short_subgroups_tables(run.subgroups),
            *importance.on_screen(run),
            *slices.on_screen(run),
        ],
        notes=[*times, *prediction_intervals.on_screen(run), *notes],
        appendix=training,
        explanation=explained(
            run.metric, record.task, record.positive, higher, custom=record.measure.custom
        ),
        models=list(record.results),
        build_sections=sections,
    )
