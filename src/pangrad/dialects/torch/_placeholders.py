"""The one list of names that libraries need to exist, though their main paths never use them.

Each is a class, so that it can be subclassed, tested for and put in annotations, and it raises when it is called. None
counts as supported. Add a name only when a library needs it: libraries probe for others, and use what they find.
"""

from pangrad.dialects.kit import placeholders

placeholders(
    "torch",
    {
        "": ["SymBool", "SymFloat", "SymInt", "PyTorchFileReader"],
        "_tensor_str": ["PRINT_OPTS", "_tensor_str"],
        "_C": ["Graph", "Value", "PyTorchFileReader"],
        "_C._distributed_c10d": ["Reducer"],
        "_higher_order_ops.associative_scan": ["associative_scan"],
        "_subclasses": ["FakeTensor", "FakeTensorMode"],
        "_subclasses.fake_tensor": ["FakeTensor", "FakeTensorMode"],
        "cuda": ["CUDAGraph", "StreamContext", "graph"],
        "cuda.comm": ["broadcast", "broadcast_coalesced", "gather", "reduce_add", "reduce_add_coalesced", "scatter"],
        "jit": ["ScriptFunction"],
        "library": ["triton_op", "wrap_triton"],
        "utils.cpp_extension": ["BuildExtension", "CUDAExtension", "CppExtension", "load", "load_inline"],
        "utils.file_baton": ["FileBaton"],
        "utils.mobile_optimizer": ["optimize_for_mobile"],
        "utils._python_dispatch": ["TorchDispatchMode"],
        "utils.data": ["_MultiProcessingDataLoaderIter"],
        "distributed": ["TCPStore"],
        "distributed._composable.fsdp": ["CPUOffloadPolicy", "MixedPrecisionPolicy", "OffloadPolicy", "fully_shard"],
        "distributed._functional_collectives": ["AsyncCollectiveTensor", "all_to_all_single_autograd", "wait_tensor"],
        "distributed.algorithms.ddp_comm_hooks.post_localSGD_hook": ["PostLocalSGDState"],
        "distributed.algorithms.join": ["Join"],
        "distributed.device_mesh": ["DeviceMesh", "init_device_mesh"],
        "distributed.fsdp": [
            "CPUOffload", "CPUOffloadPolicy", "FSDPModule", "FullyShardedDataParallel", "MixedPrecisionPolicy",
            "OffloadPolicy", "ShardingStrategy", "fully_shard",
        ],
        "distributed.fsdp.fully_sharded_data_parallel": ["FullyShardedDataParallel"],
        "distributed.fsdp.wrap": ["transformer_auto_wrap_policy"],
        "distributed.rpc": [],
        "distributed.tensor": ["DTensor", "DeviceMesh", "distribute_tensor"],
        "distributed.tensor._utils": ["compute_local_shape_and_global_offset"],
        "fx": ["Graph", "GraphModule", "Node", "Proxy", "Tracer", "symbolic_trace"],
        "nn.parallel": ["gather", "scatter"],
        "nn.parallel._functions": ["Broadcast", "Gather", "ReduceAddCoalesced", "Scatter"],
        "nn.parallel.scatter_gather": ["gather", "scatter", "scatter_kwargs"],
        "nn.attention.flex_attention": [
            "_DEFAULT_SPARSE_BLOCK_SIZE", "AuxRequest", "BlockMask", "create_block_mask", "flex_attention",
        ],
    },
)  # fmt: skip

# These only describe something, and libraries build them while they are imported.
placeholders(
    "torch",
    {
        "distributed.tensor": ["Partial", "Placement", "Replicate", "Shard"],
        "distributed.tensor.placement_types": ["Partial", "Placement", "Replicate", "Shard", "_StridedShard"],
    },
    buildable=True,
)
