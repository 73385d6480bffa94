"""A Spark cluster of two executor processes on loopback."""

import os
import sys
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession


def start(folder: str, program: Path, more_settings: dict[str, str]) -> SparkSession:
    os.environ.pop("SLUICE_ADDRESS", None)
    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_SCALA_VERSION="2.13",
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
        PATH=f"{Path(program).parent}:{os.environ['PATH']}",
    )
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.local.dir": str(folder),
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
    }
    builder = SparkSession.builder.master("local-cluster[2,1,4096]")
    return builder.config(map=settings | more_settings).getOrCreate()
