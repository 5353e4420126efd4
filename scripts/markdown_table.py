"""Print a table for the manual."""

import pandas as pd


def show(table: pd.DataFrame, decimals: int = 3) -> None:
    cells = table.round(decimals).reset_index().astype(object).where(lambda x: x.notna(), "")
    lines = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    print("\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines), end="\n\n", flush=True)
