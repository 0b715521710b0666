import csv
import io
import json

from tests.doubles import FIELDS, texts_in_fields


def test_every_format_gives_the_same_themes(run, save):
    path = save([*texts_in_fields(), {"id": "stray", "text": "Violinist wins a prize"}])
    report = json.loads(run("cluster", path, "--format", "json").out)
    labels = {str(id): theme["label"] for theme in report["themes"] for id in theme["clusters"]}
    assert len(report["themes"]) == len(FIELDS) and len(labels) == len(report["clusters"])
    *rows, stray = csv.DictReader(io.StringIO(run("cluster", path, "--format", "csv").out))
    assert [row["theme"] for row in rows] == [labels[row["cluster_id"]] for row in rows]
    assert stray["theme"] == ""
    listed = run("cluster", path).out.partition(f"{len(FIELDS)} themes\n")[2].splitlines()
    for theme, line in zip(report["themes"], listed[: len(FIELDS)], strict=True):
        assert line == f"{theme['size']:4}  {theme['label']}  {len(theme['clusters'])} clusters"


def test_a_small_table_lists_no_themes(run, save, rows):
    assert "theme" not in run("cluster", save(rows)).out


def test_a_theme_column_of_the_users_renames_only_the_added_one(run, save, rows):
    path = save([row | {"theme": "mine"} for row in rows])
    row = json.loads(run("cluster", path, "--format", "jsonl").out.splitlines()[0])
    assert (row["theme"], row["theme_2"]) == ("mine", row["cluster_label"])
