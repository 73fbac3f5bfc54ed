"""What an inner job returns for a candidate."""

from heldout._data.outputs import Outputs
from heldout._data.rows import Rows
from heldout._engine.job import CandidateResult, Job
from heldout.metrics._sample import Sample


def judged(job: Job, outputs: Outputs, tested: Rows) -> CandidateResult:
    if not job.measures:
        return CandidateResult(outputs=outputs)
    sample = Sample.of(tested, job.decision.apply(outputs, tested.classes))
    return CandidateResult(scores=tuple(measure.value_or_nan(sample) for measure in job.measures))
