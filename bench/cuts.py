#!/usr/bin/env python3
"""Our grid cut beside BK, on the graphs that the published model produces on the drives."""

from common import BUILD, DATA, output_of, require_data

if __name__ == "__main__":
    require_data()
    print(output_of([BUILD / "bench" / "grid_cuts", "speed", *sorted((DATA / "drives").iterdir())]), end="")
