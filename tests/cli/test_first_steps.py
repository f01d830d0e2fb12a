import pytest

from hsgmrf_genomics.cli import main
from hsgmrf_genomics.qtl.demo import simulate


def test_no_command_shows_the_commands(capsys):
    with pytest.raises(SystemExit) as stop:
        main([])
    assert stop.value.code == 2
    assert "Start with: hsgmrf demo" in capsys.readouterr().err


@pytest.mark.filterwarnings("error")
def test_the_demo_writes_its_inputs_without_a_warning(tmp_path):
    for name, write in simulate().input_files().items():
        write(tmp_path / name)
    assert (tmp_path / "cross.csv").read_text().startswith("id,height,m1_001,")
