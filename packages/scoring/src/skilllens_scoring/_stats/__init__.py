"""From outcomes to rates, intervals and verdicts."""
