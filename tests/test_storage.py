"""Saving and loading: the same answers, no responses, no code, and clear errors."""

import json

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from saved_cases import CASES, FOLDER, answers, table
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold

from ibr_nb import AutoIBRRegressor, IBRRegressor, PenalizedSmoother, load, plots

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_same(found, wanted, tolerance):
    for name, value in wanted.items():
        np.testing.assert_allclose(
            found[name], value, tolerance, tolerance, err_msg=name
        )


def reloaded(model, path):
    model.save(path / "model.ibr")
    return load(path / "model.ibr")


def members(path):
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def rewrite(path, old, new):
    arrays = members(path)
    text = arrays["model"].tobytes().decode()
    assert old in text
    arrays["model"] = np.frombuffer(text.replace(old, new).encode(), np.uint8)
    with open(path, "wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_gives_the_same_answers_and_holds_no_response(name, tmp_path):
    model, n = CASES[name]
    model = clone(model).fit(data := table(n))
    loaded = reloaded(model, tmp_path)
    assert type(loaded) is type(model) and loaded.summary() == model.summary()
    assert_same(answers(loaded), answers(model), 1e-6)
    assert_same(answers(reloaded(loaded, tmp_path)), answers(model), 1e-6)
    if model.formula.startswith("y"):
        order = data.sort_values("y")["a"]
        for array in members(tmp_path / "model.ibr").values():
            for column in array.reshape(n, -1).T if array.shape[:1] == (n,) else []:
                if np.ptp(column := column.astype(float)) > 0:
                    assert (
                        abs(np.corrcoef(np.sort(column), np.sort(data["y"]))[0, 1])
                        < 1 - 1e-9
                    )
                    assert abs(np.corrcoef(column, order)[0, 1]) < 0.99


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ibr")), ids=lambda p: p.stem)
def test_files_from_every_release_open(path):
    wanted = members(path.with_suffix(".npz"))
    found = answers(load(path))
    if "curve" in wanted:  # a simultaneous band's width is simulated
        np.testing.assert_allclose(found["curve"], wanted["curve"], 0.1, 0.1)
        found["curve"], wanted["curve"] = found["curve"][:, :3], wanted["curve"][:, :3]
    assert_same(found, wanted, 1e-5)


def test_every_kind_of_model_has_a_saved_file():
    assert {path.stem.rpartition("_")[0] for path in FOLDER.glob("*.ibr")} == set(CASES)


def test_a_long_series_and_a_dask_fit_are_saved(tmp_path):
    t = np.arange(9000.0)
    y = np.sin(t / 1.5) + 0.1 * np.random.default_rng(0).normal(size=9000)
    lazy = dd.from_pandas(table(6000).drop(columns=["day", "kind"]), npartitions=3)
    for model, new in [
        (IBRRegressor().fit(t[:, None], y), [[10.5], [9100]]),
        (IBRRegressor(formula="y ~ a + b", rank=40).fit(lazy), table(5)),
    ]:
        loaded = reloaded(model, tmp_path)
        assert np.allclose(loaded.predict_interval(new), model.predict_interval(new))
        assert np.allclose(loaded.sample(new, 3, 0), model.sample(new, 3, 0))


def test_labels_of_every_common_kind_come_back(tmp_path):
    data = table(80)
    X = pd.DataFrame({0: data["a"], ("x", 1): pd.cut(data["b"], 3)})
    X["month"] = data["day"].dt.tz_localize(None).dt.to_period("M").astype("category")
    model = IBRRegressor().fit(X, data["y"])
    assert (reloaded(model, tmp_path).predict(X) == model.predict(X)).all()


def test_what_needs_the_rows_says_so_and_curves_still_plot(tmp_path):
    for name in ["ibr", "sum", "additive"]:
        loaded = load(FOLDER / f"{name}_v1.ibr")
        for attribute in ["residuals_", "fitted_values_", "leverages_"]:
            with pytest.raises(ValueError, match="saved model does not keep"):
                getattr(loaded, attribute)
        assert plots.plot_component(loaded, "a").lines
        plt.close("all")


def test_code_is_refused_by_name_and_an_earlier_file_survives(tmp_path):
    class Mine(PenalizedSmoother):
        def kernel(self, A, B):
            return np.exp(-((A - B.T) ** 2))

    path, data = tmp_path / "model.ibr", table(40)
    path.write_text("earlier")
    for model, name in [
        (IBRRegressor(Mine(), formula="y ~ a"), "Mine"),
        (IBRRegressor(formula="y ~ np.sinc(a)"), "np.sinc"),
        (IBRRegressor(formula="y ~ I(a.map(lambda v: v))"), "a.map"),
    ]:
        with pytest.raises(ValueError, match=name):
            model.fit(data).save(path)
    assert [p.read_text() for p in tmp_path.iterdir()] == ["earlier"]
    with pytest.raises(NotFittedError):
        AutoIBRRegressor().save(path)


def test_a_parameter_that_is_code_becomes_a_note(tmp_path):
    model = IBRRegressor(criterion="cv", cv=KFold(3), formula="y ~ a").fit(table(40))
    loaded = reloaded(model, tmp_path)
    assert loaded.cv == "KFold (not saved)"
    pd.testing.assert_frame_equal(loaded.criterion_path_, model.criterion_path_)


@pytest.mark.parametrize("term", ["I({} or a)", "s(a, period={})", "{{{}}}"])
def test_an_edited_formula_is_not_run(term, tmp_path):
    path, mark = tmp_path / "model.ibr", tmp_path / "ran"
    IBRRegressor(formula="y ~ np.sqrt(a)").fit(table(40)).save(path)
    code = term.format(f"np.save('{mark}', 1)")
    rewrite(path, "np.sqrt(a)", json.dumps(code)[1:-1])
    with pytest.raises(ValueError, match=r"may not use 'np\.save"):
        load(path)
    assert list(tmp_path.iterdir()) == [path]


def test_damaged_and_later_files_get_clear_errors(tmp_path):
    path, whole = tmp_path / "model.ibr", (FOLDER / "local_v1.ibr").read_bytes()
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    for content in [b"", b"text", whole[: len(whole) // 2], whole[:-9], flipped]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a whole ibr_nb model"):
            load(path)
    for old, new, message in [
        ('"version": 1', '"version": 2', "version 2.*Upgrade"),
        ('"type": "Sample"', '"type": "Popen"', "not a whole"),
    ]:
        path.write_bytes(whole)
        rewrite(path, old, new)
        with pytest.raises(ValueError, match=message):
            load(path)
