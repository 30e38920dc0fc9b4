"""Serves a search library that runs in process to the benchmark: `libraries.py NAME FOLDER SOCKET DIMENSIONS`.

Each line on the socket is a JSON call, and is answered by a line. library.go is the other end.
"""

import json
import socketserver
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lancedb
import pyarrow as pa
import qdrant_edge as edge
from lancedb.index import FTS, Bitmap, HnswSq, IvfRq, LabelList

TOP_K, CANDIDATES = 10, 50
BEAMS = 64, 128, 256, 512, 1024
Record = dict[str, Any]
# A search is prepared apart, so that only the library's own work is timed.
Search = Callable[[], list[int]]


class Edge:
    """Laid out and asked as qdrant.go does the server."""

    settings = (*(f"{way}ef {ef}" for ef in BEAMS for way in ("", "ACORN, ")), "int8 scan", "exact")
    variants = ("own statistics",)

    def __init__(self, folder: Path, size: int) -> None:
        no_graph = edge.HnswIndexConfig(m=0, ef_construct=100, full_scan_threshold=10_000, payload_m=0)
        config = edge.EdgeConfig(
            vectors={
                "graph": edge.EdgeVectorParams(size, edge.Distance.Dot),
                "flat": edge.EdgeVectorParams(size, edge.Distance.Dot, hnsw_config=no_graph),
            },
            sparse_vectors={"words": edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
            on_disk_payload=False,
            quantization_config=edge.ScalarQuantizationConfig(edge.ScalarType.Int8, always_ram=True),
            optimizers=edge.EdgeOptimizersConfig(
                default_segment_number=1, max_segment_size=1 << 30, indexing_threshold=1000
            ),
        )
        self.shard = edge.EdgeShard.load(str(folder), config)

    def add(self, chunks: list[Record]) -> None:
        points = []
        for c in chunks:
            words = edge.SparseVector(c["terms"], c["weights"])
            # In qdrant-edge-py 0.9, a match on True finds nothing.
            payload = {key: c[key] for key in ("groups", "region", "path", "text")} | {"in_force": str(c["in_force"])}
            points.append(edge.Point(c["id"], {"graph": c["vector"], "flat": c["vector"], "words": words}, payload))
        self.shard.update(edge.UpdateOperation.upsert_points(points))

    def build(self) -> None:
        for key in "groups", "region", "in_force":
            self.shard.update(edge.UpdateOperation.create_field_index(key, edge.PayloadSchemaType.Keyword))
        self.shard.optimize()
        self.shard.flush()

    def prepare(self, q: Record) -> Search:
        visible = edge.Filter(
            must=[
                edge.FieldCondition("groups", edge.MatchAny(q["groups"])),
                edge.FieldCondition("in_force", edge.MatchValue("True")),
                edge.FieldCondition("region", edge.MatchAny(q["regions"])),
            ]
        )
        if q["no_lookup"]:
            visible = edge.Filter(must_not=[edge.Filter(must_not=[visible])])
        way, walks, ef = q["setting"].partition("ef ")
        params = edge.SearchParams(
            hnsw_ef=int(ef) if walks else None,
            exact=way == "exact",
            quantization=edge.QuantizationSearchParams(rescore=True),
            acorn=edge.AcornSearchParams(way.startswith("ACORN"), 1.0),
        )
        dense = edge.Query.Nearest(q["vector"], "graph" if walks else "flat")
        request = edge.QueryRequest(CANDIDATES, query=dense, filter=visible, params=params)
        if not q["vector_only"]:
            sparse = edge.Query.Nearest(edge.SparseVector(q["terms"], [1.0] * len(q["terms"])), "words")
            statistics = edge.SearchParams(idf=edge.IdfParams(visible)) if q["variant"] else None
            sides = [
                edge.Prefetch(CANDIDATES, dense, params=params, filter=visible),
                edge.Prefetch(CANDIDATES, sparse, params=statistics, filter=visible),
            ]
            fusion: Any = edge.Fusion.Rrf(2)
            request = edge.QueryRequest(TOP_K, query=fusion, prefetches=sides, with_payload=["path", "text"])
        return lambda: [int(point.id) for point in self.shard.query(request)]


class Lance:
    """One copy of the vectors has RaBitQ codes and another an int8 graph. The client brings the terms."""

    settings = (
        *(f"RaBitQ, probes {probes}%, refine {refine}" for probes in (25, 50, 100) for refine in (1, 3)),
        *(f"int8 graph, ef {ef}, refine 1" for ef in BEAMS),
        "exact",
    )
    variants = ()
    partitions = 32

    def __init__(self, folder: Path, size: int) -> None:
        text, vector = pa.string(), pa.list_(pa.float32(), size)
        columns = {"id": pa.int64(), "groups": pa.list_(text), "in_force": pa.bool_(), "codes": vector, "graph": vector}
        self.schema = pa.schema(columns | dict.fromkeys(("region", "path", "text", "words"), text))
        self.table = lancedb.connect(folder).create_table("chunks", schema=self.schema, exist_ok=True)

    def add(self, chunks: list[Record]) -> None:
        for c in chunks:
            words = "".join(f"{term:x} " * count for term, count in zip(c["terms"], c["counts"], strict=True))
            c.update(words=words, codes=c["vector"], graph=c["vector"])
        self.table.add(pa.Table.from_pylist(chunks, self.schema))

    def build(self) -> None:
        self.table.optimize()
        indexes: dict[str, Any] = {
            "groups": LabelList(),
            "region": Bitmap(),
            "in_force": Bitmap(),
            "words": FTS(base_tokenizer="whitespace", stem=False, remove_stop_words=False),
            "codes": IvfRq(num_partitions=self.partitions),
            "graph": HnswSq(ef_construction=100),
        }
        for column, config in indexes.items():
            self.table.create_index(column, config=config)

    def prepare(self, q: Record) -> Search:
        visible = f"array_has_any(groups, {q['groups']}) AND region IN {tuple(q['regions'])} AND in_force = true"
        way, *options = q["setting"].split(", ")
        number = {name: int(value.rstrip("%")) for name, value in map(str.split, options)}
        dense: Any = self.table.search(q["vector"], "graph" if "ef" in number else "codes")
        if way == "exact":
            dense.bypass_vector_index()
        else:
            dense.nprobes(self.partitions * number.get("probes", 100) // 100).refine_factor(number["refine"])
        if "ef" in number:
            dense.ef(number["ef"])
        dense.where(visible, prefilter=True).limit(CANDIDATES)
        if q["vector_only"]:
            dense.select(["id", "_distance"])
            return lambda: list(dense.to_arrow()["id"].to_pylist())
        sides = [dense.select(["_distance"])]
        if q["terms"]:
            words = self.table.search(" ".join(f"{term:x}" for term in q["terms"]), query_type="fts")
            sides.append(words.where(visible, prefilter=True).limit(CANDIDATES).select(["_score"]))

        # Its own hybrid query has one limit, so it would read the text of every candidate.
        def search() -> list[int]:
            fused: Counter[int] = Counter()
            for side in sides:
                for rank, row in enumerate(side.with_row_id(True).to_arrow()["_rowid"].to_pylist()):
                    fused[row] += 1_000_000 // (60 + rank)
            best = [row for row, _ in fused.most_common(TOP_K)]
            if not best:
                return []
            return list(self.table.take_row_ids(best).select(["id", "path", "text"]).to_arrow()["id"].to_pylist())

        return search


def main(name: str, folder: str, address: str, size: str) -> None:
    kinds: dict[str, type[Lance | Edge]] = {"LanceDB": Lance, "Qdrant Edge": Edge}
    library = kinds[name](Path(folder), int(size))

    def answer(call: Record) -> Record:
        if "chunks" in call:
            library.add(call["chunks"])
        elif "build" in call:
            library.build()
        elif "query" in call:
            search, start = library.prepare(call["query"]), time.process_time_ns()
            return {"ids": search(), "cpu": time.process_time_ns() - start}
        return {}

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            for line in self.rfile:
                self.wfile.write(json.dumps(answer(json.loads(line))).encode() + b"\n")

    class Server(socketserver.ThreadingUnixStreamServer):
        request_queue_size = 64

    with Server(address, Handler) as server:
        print(json.dumps({"settings": library.settings, "variants": library.variants}), flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
