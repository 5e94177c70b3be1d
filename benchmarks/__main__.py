"""``python -m benchmarks [SECTION ...]`` prints one Markdown table per section."""

import importlib
import sys

from benchmarks.measure import DATA

SECTIONS = ["trees", "large", "vectors", "baselines", "scaling", "selection", "readers"]

if not DATA.is_dir():
    sys.exit(f"The benchmarks need the real data sets; set NUMBAKERN_DATA (now {DATA}).")
if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"There is no section {unknown.pop()}; choose from {', '.join(SECTIONS)}.")
for name in sys.argv[1:] or SECTIONS:
    section = importlib.import_module(f"benchmarks.{name}")
    print(f"\n### {section.__doc__.removesuffix('.')}\n")
    print("| Work | numbakern | Peer | Result | Target | |\n|---|---|---|---|---|---|")
    section.main()
