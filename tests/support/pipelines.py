"""Projects of several flows."""

from tests.support.project import lines


def source(name, **options):
    """A flow from a folder of its own name."""
    return {"from": {"files": f"./inbox/{name}"}, "to": {"table": f"shop.{name}"}, **options}


def reader(name, inputs, to=None, **options):
    return {"from": {"flow": inputs}, "to": {"table": f"shop.{name}", **(to or {})}, **options}


def lookup(inputs, key, aggregate, **options):
    return {"from": {"flow": inputs}, "aggregate": aggregate, "to": {"lookup": {"key": key}}, **options}


def define(project, flows, **sections):
    """Writes freshet.yaml, and makes the folders that the flows read."""
    for flow in flows.values():
        if "files" in flow["from"]:
            (project.folder / flow["from"]["files"]).mkdir(exist_ok=True)
    project.write_flows(flows, **sections)


def send(project, name, records):
    """Puts a new file in the folder of `source(name)`."""
    project.put(f"{name}/{len(list((project.inbox / name).iterdir())):06}.jsonl", lines(records))


def land(project, name, records):
    """Sends the records and syncs only that flow, so that its readers have yet to read them."""
    send(project, name, records)
    project.run("sync", name)


def values(project, sql):
    return [tuple(row.values()) for row in project.query(sql)]


def keyed(name, to=None, **options):
    """A source with the key `id`, in which a record with `gone` deletes its row."""
    return source(name, **options) | {"to": {"table": f"shop.{name}", "key": "id", "delete_when": "gone", **(to or {})}}


def gone(*ids):
    return [{"id": each, "gone": True} for each in ids]


def table_values(project, name, columns):
    """The rows of shop.NAME as sorted tuples, read by pyiceberg. Spaces part `columns`, and dots enter structs."""

    def value(row, path):
        for part in path.split("."):
            row = row and row.get(part)
        return row

    rows = project.table(f"shop.{name}").scan().to_arrow().to_pylist()
    return sorted((tuple(value(row, path) for path in columns.split()) for row in rows), key=repr)
