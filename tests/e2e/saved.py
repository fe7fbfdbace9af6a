"""What the tests of saved reports share."""

import json

import jsonschema
from harness import ROOT, memwatch

SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())
FIXTURE = ROOT / "tests" / "fixtures" / "report-v1.json"


def closed(schema):
    """The schema with no room for unknown members, so that it can't fall behind the writer."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema else inner


def validate(data):
    jsonschema.Draft202012Validator(closed(SCHEMA)).validate(data)


def save(path, data):
    path.write_text(json.dumps(data))
    return path


def output_of(*arguments, **options):
    result = memwatch(*arguments, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def reread(*paths):
    return json.loads(output_of("report", "--format", "json", *paths))


def assert_holds(whole, part, path=""):
    """Every value of `part` is in `whole`, whose objects may have more members."""
    if isinstance(part, dict):
        for key, value in part.items():
            assert key in whole, f"{path}.{key}"
            assert_holds(whole[key], value, f"{path}.{key}")
    elif isinstance(part, list):
        assert len(whole) == len(part), path
        for index, value in enumerate(part):
            assert_holds(whole[index], value, f"{path}[{index}]")
    else:
        assert whole == part, path


def with_stacks_in_place(data):
    """Stack ids hold within one file only, so this puts the stacks where their ids were."""
    stacks = {one["id"]: {k: v for k, v in one.items() if k != "id"} for one in data["stacks"]}

    def resolve(value):
        if isinstance(value, list):
            return [resolve(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {k: stacks.get(v) if k == "stack" else resolve(v) for k, v in value.items()}

    return resolve({key: value for key, value in data.items() if key != "stacks"})


def folded_lines(*arguments):
    lines = output_of("report", "--format", "folded", *arguments).splitlines()
    return {path: int(size) for path, size in (line.rsplit(" ", 1) for line in lines)}
