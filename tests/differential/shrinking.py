"""Makes a failing sequence shorter, while it fails in the same way."""

from collections.abc import Callable, Sequence

from comparison import Failure, Figures


class Shrinker:
    def __init__(
        self,
        replay: Callable[[Sequence[str]], Failure | Figures],
        operations: Sequence[str],
        failure: Failure,
        attempts: int,
    ) -> None:
        self._replay = replay
        self._attempts = attempts
        self.operations = list(operations)
        self.failure = failure

    def shrink(self) -> bool:
        """Returns whether any replay failed as the first run did."""
        first_failure = self.failure
        self._try(self.operations)
        for verb in sorted({line.split()[0] for line in self.operations}):
            self._try_shorter([line for line in self.operations if line.split()[0] != verb])
        width = len(self.operations)
        while width > 0 and self._attempts > 0:
            if not self._remove_stretches(width) or width > 1:
                width //= 2
        return self.failure is not first_failure

    def _remove_stretches(self, width: int) -> bool:
        length = len(self.operations)
        start = 0
        while start < len(self.operations) and self._attempts > 0:
            if not self._try_shorter(self.operations[:start] + self.operations[start + width :]):
                start += width
        return len(self.operations) < length

    def _try_shorter(self, candidate: list[str]) -> bool:
        return len(candidate) < len(self.operations) and self._try(candidate)

    def _try(self, candidate: list[str]) -> bool:
        """Adopts a candidate that fails twice, or the result would drift towards a lucky one."""
        for _ in range(2):
            if self._attempts <= 0:
                return False
            self._attempts -= 1
            outcome = self._replay(candidate)
            if not isinstance(outcome, Failure) or outcome.summary != self.failure.summary:
                return False
            candidate = candidate[: outcome.step]
            failure = outcome
        self.operations, self.failure = candidate, failure
        return True
