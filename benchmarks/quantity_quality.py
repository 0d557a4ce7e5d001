"""hsi:regress beside PLS and a forest, and whether its stated errors hold."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold

import hsi_processing as hsi

from .material_quality import MIN_KNOWN_PERCENT
from .scenes import print_row, print_table, read

SQUARE = 8  # pixels
DRAWS_PER_SEED = 4


class Case(NamedTuple):
    cube: Path
    pixels: Any  # rows × columns × bands
    truth: Any  # rows × columns × quantities, in percent; NaN where it is not known

    @property
    def is_known(self) -> Any:
        return np.isfinite(self.truth[:, :, 0])

    def regress(self, train: Any, **choices: Any) -> Any:
        return hsi.regress(self.cube, np.where(train[:, :, None], self.truth, np.nan), **choices)

    def draw(self, n_plots: int, seed: int) -> Any:
        train = np.zeros(self.is_known.shape, bool)
        known = np.flatnonzero(self.is_known)
        train.flat[np.random.default_rng(seed).choice(known, n_plots, replace=False)] = True
        return train


def _case(cube: Path, truth: Any) -> Case:
    return Case(cube, np.moveaxis(read(cube), 0, 2), np.moveaxis(truth, 0, 2).astype(np.float32))


def main(scenes: Mapping[str, tuple[Path, Path]], seeds: Iterable[int]) -> None:
    if "jasper" not in scenes:
        return
    data = scenes["jasper"][0].parents[1]
    cover = read(data / "berlin/fractions.tif")
    is_known = (cover.sum(axis=0) >= MIN_KNOWN_PERCENT) & (cover.max(axis=0) <= 100)
    berlin = _case(data / "berlin/EnMAP_BerlinUrbanGradient.bsq", np.where(is_known, cover, np.nan))
    jasper = _case(data / "jasper/cube.tif", 100 * read(data / "jasper/abundances.tif"))
    rows, columns = np.indices(is_known.shape) // SQUARE
    folds = 2 * (rows % 2) + columns % 2
    print_table(["MAE, in points", "auto", "pls", "forest", "PLS script", "Forest script"], [])
    _compare("Berlin, four folds", berlin, [is_known & (folds != fold) for fold in range(4)])
    _compare("Jasper, 100 points", jasper, [jasper.draw(100, seed) for seed in seeds])
    print()
    print_table(["Case", "Plots", "Method", "Stated ÷ true RMSE", "Covered"], [])
    for title, case in (("Berlin", berlin), ("Jasper", jasper)):
        for n_plots in (30, 60, 200):
            draws = [case.draw(n_plots, at) for at in range(DRAWS_PER_SEED * len(list(seeds)))]
            for method in ("auto", "pls", "forest") if n_plots == 60 else ("auto",):
                ratio, covered = np.mean([_honesty(case, one, method) for one in draws], axis=0)
                print_row([title, str(n_plots), method, f"{ratio:.2f}", f"{covered:.1%}"])


def _compare(title: str, case: Case, trains: list[Any]) -> None:
    errors = [
        np.abs(np.array(list(_predictions(case, train))) - case.truth[case.is_known & ~train])
        for train in trains
    ]
    print_row([title, *(f"{mae:.2f}" for mae in np.hstack(errors).mean(axis=(1, 2)))])


def _predictions(case: Case, train: Any) -> Iterator[Any]:
    test = case.is_known & ~train
    for method in ("auto", "pls", "forest"):
        yield np.asarray(case.regress(train, method=method).output)[test]
    folds = KFold(5, shuffle=True, random_state=0)
    components = {"n_components": range(1, 21)}
    pls = GridSearchCV(PLSRegression(), components, cv=folds, scoring="neg_mean_squared_error")
    for model in (pls, RandomForestRegressor(n_jobs=-1, random_state=0)):
        yield (
            model.fit(case.pixels[train], case.truth[train]).predict(case.pixels[test]).clip(0, 100)
        )


def _honesty(case: Case, train: Any, method: str) -> tuple[float, float]:
    result = case.regress(train, method=method, uncertainty=True)
    test = case.is_known & ~train
    errors = np.abs(np.asarray(result.output) - case.truth)[test]
    is_scored = np.isfinite(result.error_table["rmse"])
    true_rmse = np.sqrt((errors[:, is_scored] ** 2).mean())
    return result.rmse / true_rmse, (errors <= np.asarray(result.uncertainty)[test]).mean()
