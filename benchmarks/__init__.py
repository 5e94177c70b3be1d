"""Speed against peers, in one run. See docs/results.md."""
