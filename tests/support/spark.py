"""Spark as another engine beside a project."""

# Settings under which Spark starts quickly and takes one core.
SMALL_SPARK = {
    "spark.master": "local[1]",
    "spark.sql.shuffle.partitions": "1",
    "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1",
}


class Spark:
    """Spark on one project's catalog."""

    def __init__(self, session, project):
        self.session = session.newSession()
        options = {
            "": "org.apache.iceberg.spark.SparkCatalog",
            ".type": "jdbc",
            ".uri": f"jdbc:sqlite:{project.folder}/.freshet/catalog.db",
            ".warehouse": str(project.folder / "lake"),
            ".cache-enabled": "false",
        }
        for name, value in options.items():
            self.session.conf.set(f"spark.sql.catalog.freshet{name}", value)

    def sql(self, statement):
        """`$T` stands for the table shop.events."""
        return [tuple(row) for row in self.session.sql(statement.replace("$T", "freshet.shop.events")).collect()]

    def call(self, procedure, arguments=""):
        return self.sql(f"call freshet.system.{procedure}(table => 'shop.events'{arguments and ', ' + arguments})")

    def compact(self):
        self.call("rewrite_data_files", "options => map('rewrite-all', 'true')")

    def expire(self):
        self.call("expire_snapshots", "older_than => timestamp '2100-01-01', retain_last => 1")

    def compact_and_expire(self):
        self.compact()
        self.expire()
        assert self.sql("select operation from $T.snapshots") == [("replace",)]
