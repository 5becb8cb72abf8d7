//! The layouts and numbers of CUPTI's headers. A test checks each against three major versions.
//!
//! Records grow at their end from release to release, so each struct here is the prefix that all
//! releases share.

#![allow(
    missing_docs,
    reason = "each item is documented in the header that it mirrors"
)]

use crate::constants::constants;
use std::ffi::{c_char, c_void};

/// A struct's C name (without its version, if releases differ), and each field's C name, offset and size.
pub type Layout = (&'static str, &'static [(&'static str, usize, usize)]);

/// Defines the structs, and `LAYOUTS` for the test.
macro_rules! structs {
    ($($name:ident $c:literal { $($field:ident $c_field:literal: $type:ty,)* })*) => {
        $(#[repr(C)] #[derive(Clone, Copy)] pub struct $name { $(pub $field: $type,)* })*
        pub const LAYOUTS: &[Layout] = &[
            $(($c, &[$(($c_field, std::mem::offset_of!($name, $field), size_of::<$type>())),*])),*
        ];
    };
}

constants! {
    UNKNOWN_DEVICE: i32 = 2, "CUPTI_ERROR_INVALID_DEVICE";
    NO_MORE_RECORDS: i32 = 12, "CUPTI_ERROR_MAX_LIMIT_REACHED";
    OTHER_SUBSCRIBER: i32 = 39, "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    DRIVER_SHUTTING_DOWN: i32 = 4, "CUDA_ERROR_DEINITIALIZED";
    NOT_READY: i32 = 600, "CUDA_ERROR_NOT_READY";
    CAPTURE_INVALIDATED: i32 = 901, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED";
    CAPTURE_UNJOINED: i32 = 904, "CUDA_ERROR_STREAM_CAPTURE_UNJOINED";

    COPY: u32 = 1, "CUPTI_ACTIVITY_KIND_MEMCPY";
    MEMSET: u32 = 2, "CUPTI_ACTIVITY_KIND_MEMSET";
    KERNEL: u32 = 10, "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL";
    PEER_COPY: u32 = 22, "CUPTI_ACTIVITY_KIND_MEMCPY2";
    MEMORY: u32 = 49, "CUPTI_ACTIVITY_KIND_MEMORY2";
    WHOLE_GRAPH: u32 = 51, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";
    FLUSH_FORCED: u32 = 1, "CUPTI_ACTIVITY_FLAG_FLUSH_FORCED";

    HOST_TO_DEVICE: u8 = 1, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOD";
    DEVICE_TO_HOST: u8 = 2, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOH";
    HOST_TO_ARRAY: u8 = 3, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOA";
    ARRAY_TO_HOST: u8 = 4, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOH";
    ARRAY_TO_ARRAY: u8 = 5, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOA";
    ARRAY_TO_DEVICE: u8 = 6, "CUPTI_ACTIVITY_MEMCPY_KIND_ATOD";
    DEVICE_TO_ARRAY: u8 = 7, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOA";
    DEVICE_TO_DEVICE: u8 = 8, "CUPTI_ACTIVITY_MEMCPY_KIND_DTOD";
    HOST_TO_HOST: u8 = 9, "CUPTI_ACTIVITY_MEMCPY_KIND_HTOH";
    PEER_TO_PEER: u8 = 10, "CUPTI_ACTIVITY_MEMCPY_KIND_PTOP";

    PAGEABLE_MEMORY: u8 = 1, "CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE";
    DEVICE_MEMORY: u32 = 3, "CUPTI_ACTIVITY_MEMORY_KIND_DEVICE";
    MANAGED_MEMORY: u32 = 5, "CUPTI_ACTIVITY_MEMORY_KIND_MANAGED";
    RELEASE: u32 = 2, "CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE";

    DRIVER_CALLS: u32 = 1, "CUPTI_CB_DOMAIN_DRIVER_API";
    RUNTIME_CALLS: u32 = 2, "CUPTI_CB_DOMAIN_RUNTIME_API";
    CALL_ENTERED: u32 = 0, "CUPTI_API_ENTER";
    RESOURCES: u32 = 3, "CUPTI_CB_DOMAIN_RESOURCE";
    CONTEXT_DESTROYED: u32 = 2, "CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING";
    MODULE_UNLOADED: u32 = 7, "CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING";
    GRAPH_CREATED: u32 = 9, "CUPTI_CBID_RESOURCE_GRAPH_CREATED";
    GRAPH_DESTROYED: u32 = 10, "CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING";
    NODE_CREATED: u32 = 13, "CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED";
    EXECUTABLE_CREATED: u32 = 18, "CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED";
    EXECUTABLE_DESTROYED: u32 = 19, "CUPTI_CBID_RESOURCE_GRAPHEXEC_DESTROY_STARTING";
    NODE_CLONED: u32 = 20, "CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED";
    NODE_UPDATED: u32 = 22, "CUPTI_CBID_RESOURCE_GRAPH_NODE_UPDATED";
    STATE: u32 = 6, "CUPTI_CB_DOMAIN_STATE";
    FATAL_ERROR: u32 = 1, "CUPTI_CBID_STATE_FATAL_ERROR";
}

structs! {
    Kernel "CUpti_ActivityKernel" {
        kind "kind": u32,
        cache "cacheConfig": u8,
        shared_banks "sharedMemoryConfig": u8,
        registers "registersPerThread": u16,
        cache_requested "partitionedGlobalCacheRequested": u32,
        cache_executed "partitionedGlobalCacheExecuted": u32,
        start "start": u64,
        end "end": u64,
        completed "completed": u64,
        device "deviceId": u32,
        context "contextId": u32,
        stream "streamId": u32,
        grid_x "gridX": i32,
        grid_y "gridY": i32,
        grid_z "gridZ": i32,
        block_x "blockX": i32,
        block_y "blockY": i32,
        block_z "blockZ": i32,
        static_shared "staticSharedMemory": i32,
        dynamic_shared "dynamicSharedMemory": i32,
        local_per_thread "localMemoryPerThread": u32,
        local_total "localMemoryTotal": u32,
        correlation "correlationId": u32,
        grid_id "gridId": i64,
        name "name": *const c_char,
        reserved "reserved0": *const c_void,
        queued "queued": u64,
        submitted "submitted": u64,
        launch_type "launchType": u8,
        shared_executed "sharedMemoryExecuted": u32,
        node "graphNodeId": u64,
        shared_limit "shmemLimitConfig": u32,
        graph "graphId": u32,
    }
    Memcpy "CUpti_ActivityMemcpy" {
        kind "kind": u32,
        direction "copyKind": u8,
        source "srcKind": u8,
        target "dstKind": u8,
        bytes "bytes": u64,
        start "start": u64,
        end "end": u64,
        device "deviceId": u32,
        context "contextId": u32,
        stream "streamId": u32,
        correlation "correlationId": u32,
        runtime_correlation "runtimeCorrelationId": u32,
        reserved "reserved0": *const c_void,
        node "graphNodeId": u64,
        graph "graphId": u32,
    }
    PeerMemcpy "CUpti_ActivityMemcpyPtoP" {
        kind "kind": u32,
        direction "copyKind": u8,
        bytes "bytes": u64,
        start "start": u64,
        end "end": u64,
        device "deviceId": u32,
        context "contextId": u32,
        stream "streamId": u32,
        source_device "srcDeviceId": u32,
        source_context "srcContextId": u32,
        target_device "dstDeviceId": u32,
        target_context "dstContextId": u32,
        correlation "correlationId": u32,
        reserved "reserved0": *const c_void,
        node "graphNodeId": u64,
        graph "graphId": u32,
    }
    Memset "CUpti_ActivityMemset" {
        kind "kind": u32,
        value "value": u32,
        bytes "bytes": u64,
        start "start": u64,
        end "end": u64,
        device "deviceId": u32,
        context "contextId": u32,
        stream "streamId": u32,
        correlation "correlationId": u32,
        flags "flags": u16,
        reserved "reserved0": *const c_void,
        node "graphNodeId": u64,
        graph "graphId": u32,
    }
    WholeGraph "CUpti_ActivityGraphTrace" {
        kind "kind": u32,
        correlation "correlationId": u32,
        start "start": u64,
        end "end": u64,
        device "deviceId": u32,
        graph "graphId": u32,
        context "contextId": u32,
        stream "streamId": u32,
    }
    Memory "CUpti_ActivityMemory3" {
        kind "kind": u32,
        operation "memoryOperationType": u32,
        memory_kind "memoryKind": u32,
        correlation "correlationId": u32,
        address "address": u64,
        bytes "bytes": u64,
        time "timestamp": u64,
        caller "PC": u64,
        process "processId": u32,
        device "deviceId": u32,
    }
    Resource "CUpti_ResourceData" {
        context "context": *mut c_void,
        stream "resourceHandle.stream": *mut c_void,
        details "resourceDescriptor": *const c_void,
    }
    Graph "CUpti_GraphData" {
        graph "graph": *mut c_void,
        original_graph "originalGraph": *mut c_void,
        node "node": *mut c_void,
        original_node "originalNode": *mut c_void,
        node_type "nodeType": u32,
        dependency "dependency": *mut c_void,
        executable "graphExec": *mut c_void,
    }
    Call "CUpti_CallbackData" {
        site "callbackSite": u32,
        function "functionName": *const c_char,
        parameters "functionParams": *const c_void,
        result "functionReturnValue": *mut c_void,
        symbol "symbolName": *const c_char,
        context "context": *mut c_void,
        context_id "contextUid": u32,
        user_data "correlationData": *mut u64,
        correlation "correlationId": u32,
    }
    Notification "CUpti_StateData" {
        result "notification.result": i32,
    }
}

pub type OnCall = unsafe extern "system" fn(*mut c_void, u32, u32, *const c_void);
pub type OnRequest = unsafe extern "system" fn(*mut *mut u8, *mut usize, *mut usize);
pub type OnComplete = unsafe extern "system" fn(*mut c_void, u32, *mut u8, usize, usize);
