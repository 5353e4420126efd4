"""How well each feature set tells the groups apart."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from lgm.drawing.style import footnote, grid, styled
from lgm.evaluation.results import Classification
from lgm.report.figures.charts import intervals
from lgm.report.labels import label


@styled
def plot_classifiers(classifiers: Mapping[str, Classification], bands: Sequence[str]) -> Figure:
    """Balanced accuracy and AUC with their intervals. The dotted line is chance."""
    figure, ((accuracy, auc),) = grid(1, 2, height=0.95 + 0.3 * len(classifiers), sharey=True)
    names, results = [label(name) for name in classifiers], list(classifiers.values())
    intervals(accuracy, names, np.array([result.balanced_accuracy for result in results]), results[0].chance)
    intervals(auc, names, np.array([result.auc for result in results]), 0.5)
    accuracy.set(xlim=(0, 1), xlabel="balanced accuracy")
    auc.set(xlim=(0, 1), xlabel="area under the ROC curve")
    footnote(figure, f"Features of all bands together: {'; '.join(bands)}. The dotted line is chance.")
    return figure
