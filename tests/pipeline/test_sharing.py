"""Pushing to and pulling from a real S3 server on loopback."""

import boto3
import pytest
from moto.server import ThreadedMotoServer

from tests.pipeline.project import Project, computed, stages_run

FEATURES = "data/features data/embeddings data/retrieval"
KEYS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
}


@pytest.fixture
def bucket(project, monkeypatch, tmp_path):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = "http://127.0.0.1:{1}".format(*server.get_host_and_port())
    name = tmp_path.name.replace("_", "-")
    project.run(f"dvc remote add --default team s3://{name}")
    project.run(f"dvc remote modify team endpointurl {endpoint}")
    yield boto3.resource("s3", endpoint_url=endpoint).create_bucket(Bucket=name)
    server.stop()


def clone(project, folder):
    project.run(f"git clone . {folder}")
    return Project(folder)


def test_a_pulled_clone_is_up_to_date_and_ten_more_songs_cost_ten(project, bucket, songs, tmp_path):
    project.run("dvc add lyrics.csv")
    project.commit()
    project.run("dvc push")
    colleague = clone(project, tmp_path / "colleague")
    colleague.run("dvc pull")
    assert stages_run(colleague.run("dvc repro")) == []

    colleague.run("dvc unprotect lyrics.csv")
    songs.to_csv(colleague.root / "lyrics.csv", index=False)
    jobs = sorted(computed(colleague.run("dvc repro embed clews")))
    # The listeners hear three versions of each song: two generated, and the original.
    expected = [("Generating", 10), ("Generating", 10), ("Planning", 10)]
    assert jobs == sorted([*expected, ("Embedding", 30), ("Shingling", 30)])


def test_features_alone_are_probed_with_no_lyrics_and_no_model(project, bucket, songs, tmp_path):
    project.commit()
    project.run(f"dvc push {FEATURES}")
    published = b"".join(item.get()["Body"].read() for item in bucket.objects.all())
    sung = {word for text in songs["lyrics"] for word in text.split() if word.isalpha()}
    named = " ".join([*songs["artist"], *songs["title"]]).lower()
    private = [word for word in sung if len(word) == 6 and word.lower() not in named]
    assert len(private) > 40
    assert [word for word in private if word.encode() in published] == []
    assert b"fLaC" not in published

    colleague = clone(project, tmp_path / "colleague")
    models = ("acestep", "lm", "clap", "muq", "muq_backbone", "clews")
    colleague.set({f"models.{name}.folder": "data/none" for name in models})
    colleague.set({"fetch.source": "genius", "recordings": "data/none"})
    colleague.commit()
    colleague.run(f"dvc pull {FEATURES}")
    refusal = colleague.run("dvc exp run -S probe.folds=4", fails=True)
    assert "`dvc exp run --downstream probe -S probe.folds=10`" in refusal
    assert len(stages_run(refusal)) == 1

    output = colleague.run("dvc exp run --downstream probe -S probe.folds=4")
    assert stages_run(output) == ["probe", "report"]
    project.run("dvc exp run -S probe.folds=4")
    assert colleague.metrics("probe") == project.metrics("probe")
