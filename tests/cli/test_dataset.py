from hsgmrf_genomics import datasets
from hsgmrf_genomics.cli import main


def test_only_the_path_goes_to_stdout(capsys):
    assert main(["dataset", "tecator"]) == 0
    printed = capsys.readouterr()
    assert printed.out == f"{datasets.fetch('tecator')}\n"
    assert "Tecator AB" in printed.err


def test_no_name_lists_them_all(capsys):
    assert main(["dataset"]) == 0
    names = [line.partition(":")[0] for line in capsys.readouterr().out.splitlines()]
    assert names == list(datasets.DATASETS)


def test_a_wrong_name_gets_the_right_ones(capsys):
    assert main(["dataset", "meat"]) == 1
    printed = capsys.readouterr()
    assert not printed.out and "tecator" in printed.err
