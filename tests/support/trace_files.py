"""Small traces in each format, composed for the tests."""

import json

HEADER = "Msg Timestamp,Message,Time,Unit of Measurement,Timing Source,Event Level,Event Identifier\n"


def compile_rows(time):
    return (
        f"0,FINALIZE,{time},US,BACKEND,ROOT,QNN (finalize) time\n"
        f"0,UNKNOWN,{time // 2},US,BACKEND,SUB-EVENT,Graph Optimizations\n"
    )


def run_rows(time, ops, threads=4):
    return "".join(
        [
            f"0,BACKEND,{threads},COUNT,BACKEND,ROOT,Number of HVX threads used\n",
            f"0,BACKEND,{sum(ops.values())},CYCLES,BACKEND,ROOT,Accelerator (execute) time (cycles)\n",
            *(
                f"0,NODE,{cycles},CYCLES,BACKEND,SUB-EVENT,{name}:OpId_{number} (cycles)\n"
                for number, (name, cycles) in enumerate(ops.items())
            ),
            f"0,BACKEND,{time - 100},US,BACKEND,ROOT,Accelerator (execute) time\n",
            "0,UNKNOWN,UNKNOWN,OBJECT,BACKEND,ROOT,Unknown event type\n",
            f"0,EXECUTE,{time},US,BACKEND,ROOT,QNN (execute) time\n",
        ]
    )


OPS = {"Transpose_token_4": 1000, "/a/Conv": 6000, "/b/Relu": 3000}
ORT_CSV = HEADER + compile_rows(24000) + "".join(run_rows(time, OPS) for time in (9000, 2000, 3000))

VIEWER_CSV = """\
input log file location, output/qnn-profiling-data.log
qnn-profile-viewer version, v2.40.0.1
qnn-net-run version, v2.38.0.1
Backend version, v2.38.0.1
Msg Timestamp, Message, Time, Unit of Measurement, Timing Source, Event Level, Event Identifier
1,INIT,5100,US,NETRUN,ROOT,null
1,INIT,4000,US,BACKEND,ROOT,RPC (load binary) time
1,INIT,5000,US,BACKEND,ROOT,QNN (load binary) time
0,COMPOSE GRAPHS,0,US,NETRUN,ROOT,null
9,DE-INIT,700,US,BACKEND,ROOT,QNN (deinit) time
2,EXECUTE,950,US,NETRUN,ROOT,Graph 0: encoder
2,EXECUTE,40,CYCLES,BACKEND,SUB-EVENT,_MatMul:OpId_9 (cycles)
2,EXECUTE,800,US,BACKEND,ROOT,Accelerator (execute) time
2,EXECUTE,900,US,BACKEND,ROOT,QNN (execute) time
3,EXECUTE,350,US,NETRUN,ROOT,Graph 1: decoder
3,EXECUTE,300,US,BACKEND,ROOT,QNN (execute) time
4,EXECUTE IPS,2.125,INF/SEC,NETRUN,ROOT,null
"""

VIEWER_TEXT = """\
Generated using:
qnn-net-run: v2.44.0.1
Backend: v2.44.0.1

Qnn Init/Prepare/Finalize/De-Init/Execute/Lib-Load Statistics:
Init Stats:
-----------
    NetRun: 3100 us
    Backend (QNN (load binary) time): 3000 us

Execute Stats (Overall):
    NetRun IPS (includes IO and misc. time): 10.5 inf/sec
""" + "".join(
    f"""
Execute Stats ({kind}):
Graph 0 (model):
    NetRun: {time + 9} us
    Backend (Accelerator (execute) time (cycles)): {time * 10} cycles
        conv:OpId_21 (cycles): {time * 10} cycles
    Backend (Accelerator (execute) time): {time - 50} us
    Backend (QNN (execute) time): {time} us
"""
    for kind, time in (("Average", 500), ("Min", 400), ("Max", 700))
)

LINTING_TEXT = """\
Qnn Init/Prepare/Finalize/De-Init/Execute Statistics:
Finalize Stats:
    NetRun:  1010 us
    Backend (QNN (finalize) time): 1000 us

Finalize Stats:
QNN (finalize) time : 1000  us

Execute Stat 1

Accelerator (critical path execute) time (cycles) : 110  cycles
    conv:OpId_21 (cycles) : 75  cycles
        Wait (Scheduler) time : 5  cycles
        Overlap time : 60  cycles
            Output OpId_3
        Resources : HVX, HMX
    Output OpId_3 (cycles) : 25  cycles
Accelerator (execute) time : 55  us
QNN (execute) time : 300  us
"""

BOUNDARY = ("/x/Q", "QuantizeLinear", "QNN EP is configured to not take Q nodes that consume a graph input.")
SINH = ("/act/Sinh_token_3", "Sinh", "Operators of type `Sinh` are not supported by QNN EP.")


def op_trace(partitions, unsupported, socs=(57,), backend="htp"):
    document = {
        "backend_type": backend,
        "soc_traces": [{"compilation_target": {"htp_arch": "", "soc_model": soc}} for soc in socs],
        "subgraph_traces": [{"graph_name": f"graph_{n}", "op_mappings": [{}, {}]} for n in range(partitions)],
        "summary": {
            "qnn_subgraphs": partitions,
            "supported_nodes": 2 * partitions,
            "unsupported_nodes": len(unsupported),
        },
        "unsupported_nodes": [{"node_name": n, "op_type": t, "reason": r} for n, t, r in unsupported],
    }
    return json.dumps(document, indent=2)


def ort_profile(nodes, runs=2):
    """Each node is its name, op type, provider and time in one run."""
    run = [
        {
            "cat": "Node",
            "dur": time,
            "name": f"{name}_kernel_time",
            "args": {"op_name": op_type, "provider": f"{provider}ExecutionProvider"},
        }
        for name, op_type, provider, time in nodes
    ]
    run.append({"cat": "Session", "dur": sum(node[3] for node in nodes), "name": "model_run", "args": {}})
    start = {"cat": "Session", "dur": 7000, "name": "session_initialization", "args": {}}
    return "[\n" + ",\n".join(map(json.dumps, [start, *run * runs])) + "\n]\n"


def qhas(transpose_percent=10.0):
    ops = [
        {"qnn_op": "/b/Add", "qnn_op_type": "ElementWiseAdd", "cycles": 100, "percent_active_cycles": 10.0},
        {"qnn_op": "/a/Conv", "qnn_op_type": "Conv2d", "cycles": 300, "percent_active_cycles": 30.0},
    ]
    data = {
        "htp_overall_summary": {"data": [{"time_us": 1200, "inf_per_s": 833.3, "qnn_nodes": 9}]},
        "qnn_op_types": {"data": [{"op": "Transpose", "percent_active_cycles": transpose_percent}]},
        "qnn_op_instances_nodes": {"data": ops},
    }
    return json.dumps({"header": {"artifact_type": "QHAS"}, "data": data}, indent=2)


def _query(first_token, rate):
    return {
        "type": "GenieDialog_query",
        "duration": 9000,
        "time-to-first-token": {"value": first_token, "unit": "us"},
        "token-generation-rate": {"value": rate, "unit": "toks/sec"},
    }


_CREATE = {"type": "GenieDialog_create", "duration": 2000, "init-time": {"value": 1990, "unit": "us"}}
GENIE = json.dumps(
    {
        "header": {"artifact_type": "GENIE_PROFILE"},
        "components": [{"name": "dialog0", "events": [_CREATE, _query(100, 20.0), _query(300, 21.0)]}],
    },
    indent=2,
)

_GRAPH = {
    "graphName": "g",
    "numGraphInputs": 3,
    "numGraphOutputs": 2,
    "graphBlobInfo": {"info": {"vtcmSize": 8}},
}
CONTEXT_INFO = json.dumps(
    {
        "version": "QNN_SYSTEM_CONTEXT_BINARY_INFO_VERSION_3",
        "info": {
            "buildId": "v2.38.0.250901140452_125126",
            "contextBlobSize": 4096,
            "numGraphs": 1,
            "graphs": [{"info": _GRAPH}],
            "contextMetadata": {"info": {"dspArch": 79}},
            "socModel": 69,
        },
    },
    indent=4,
)

SPLIT_NODES = [
    ("QNN_0", "QNN", "QNN", 100),
    ("/m/Einsum", "Einsum", "CPU", 700),
    ("QNN_1", "QNN", "QNN", 200),
]
JSON_TRACES = [op_trace(2, [BOUNDARY, SINH]), ort_profile(SPLIT_NODES), qhas(), GENIE, CONTEXT_INFO]
ALL_TRACES = [ORT_CSV, VIEWER_CSV, VIEWER_TEXT, LINTING_TEXT, *JSON_TRACES]
