"""A model that cannot be loaded is blamed on what is really wrong."""

import errno
from pathlib import Path
from unittest.mock import Mock

import huggingface_hub
import pytest
import torch

import satquery
from satquery.config import load_config
from satquery.devices import has_fast_bfloat16
from satquery.errors import Cannot
from satquery.hub import ENCODER_FILES, model_folder
from satquery.methods.vision.models import FILES, Vision
from satquery.progress import quiet


def warning(**settings):
    (said,) = satquery.Router(settings).interpret("Where is the water?").warnings
    return said.removeprefix("Only keyword rules are reading, and they often misread. ")


def copy_with_one_cut(source, files, folder, cut):
    folder.mkdir(parents=True)
    for name in files:
        if name == cut:
            with (source / name).open("rb") as file:
                (folder / name).write_bytes(file.read((source / name).stat().st_size // 2))
        else:
            (folder / name).symlink_to(source / name)


@pytest.mark.parametrize("cut", ENCODER_FILES)
def test_a_truncated_download_is_named_with_what_to_delete(config, monkeypatch, tmp_path, cut):
    model = tmp_path / f"models--{config.encoder.name.replace('/', '--')}"
    source = model_folder(config.encoder, ENCODER_FILES)
    copy_with_one_cut(source, ENCODER_FILES, model / "snapshots" / config.encoder.revision, cut)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("SATQUERY_CACHE", str(tmp_path / "cache"))
    assert warning() == (
        f"The file {cut} of the model {config.encoder.name} is cut short or damaged; "
        f"delete {model} to download it again."
    )


def test_a_file_missing_from_a_local_encoder_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SATQUERY_CACHE", str(tmp_path / "cache"))
    assert warning(encoder={"name": str(tmp_path)}) == (
        f"The file config.json of the model {tmp_path} cannot be read (No such file or directory); copy it there again."
    )


def test_a_truncated_vision_model_is_named(config, tmp_path):
    source, folder = model_folder(config.vision.features, FILES["features"]), tmp_path / "own"
    copy_with_one_cut(source, FILES["features"], folder, "model.safetensors")
    with pytest.raises(Cannot, match=r"model\.safetensors of the model .*own is cut short"):
        Vision(load_config(vision={"features": {"name": str(folder)}}).vision).features(quiet)


def test_an_unwritable_cache_is_named_with_its_setting(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SATQUERY_CACHE", str(cache := tmp_path / "file/cache"))
    assert warning() == (
        f"SatQuery's cache {cache} cannot be written (Not a directory); set SATQUERY_CACHE to a folder that can be."
    )


def test_a_full_disk_is_not_blamed_on_the_network(config, monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    with pytest.raises(satquery.SatQueryError, match=r"could not be saved in .* \(No space\); set HF_HOME"):
        model_folder(config.encoder, ENCODER_FILES)


@pytest.mark.skipif(not Path("/proc/cpuinfo").exists(), reason="needs Linux's list of the processor's features")
def test_torch_still_says_whether_bfloat16_is_fast():
    capabilities = torch.cpu.get_capabilities()
    assert "avx512_bf16" in capabilities or capabilities["architecture"] != "x86_64"
    assert has_fast_bfloat16(torch.device("cpu")) == ("avx512_bf16" in Path("/proc/cpuinfo").read_text().split())
    assert not has_fast_bfloat16(torch.device("meta"))
