//! The struct layouts and constants of NVIDIA's headers. A test checks each against the headers.

#![allow(
    missing_docs,
    reason = "each item is documented in the header that it mirrors"
)]

use crate::constants::constants;
use std::ffi::{c_char, c_void};

/// A struct's C name and size, and each field's C name, offset and size.
pub type Layout = (&'static str, usize, &'static [(&'static str, usize, usize)]);

/// Defines the structs, and `LAYOUTS` for the test.
macro_rules! structs {
    ($($name:ident $c:literal { $($field:ident $c_field:literal: $type:ty,)* })*) => {
        $(#[repr(C)] #[derive(Clone, Copy)] pub struct $name { $(pub $field: $type,)* })*
        pub const LAYOUTS: &[Layout] = &[
            $(($c, size_of::<$name>(), &[$(($c_field, std::mem::offset_of!($name, $field), size_of::<$type>())),*])),*
        ];
    };
}

constants! {
    VERSION: u16 = 3, "NVTX_VERSION";
    EXPORT_CALLBACKS: u32 = 1, "NVTX_ETID_CALLBACKS";
    EXPORT_VERSION: u32 = 3, "NVTX_ETID_VERSIONINFO";
    INITIALIZER_CORE: u32 = 1, "NVTX_INJECTION_INITIALIZER_CORE";
    INITIALIZER_EXTENSION: u32 = 2, "NVTX_INJECTION_INITIALIZER_EXTENSION";

    CORE: usize = 1, "NVTX_CB_MODULE_CORE";
    CUDA: usize = 2, "NVTX_CB_MODULE_CUDA";
    OPENCL: usize = 3, "NVTX_CB_MODULE_OPENCL";
    CUDART: usize = 4, "NVTX_CB_MODULE_CUDART";
    CORE2: usize = 5, "NVTX_CB_MODULE_CORE2";
    SYNC: usize = 6, "NVTX_CB_MODULE_SYNC";
    CORE_SIZE: usize = 16, "NVTX_CBID_CORE_SIZE";
    CUDA_SIZE: usize = 9, "NVTX_CBID_CUDA_SIZE";
    OPENCL_SIZE: usize = 15, "NVTX_CBID_OPENCL_SIZE";
    CUDART_SIZE: usize = 7, "NVTX_CBID_CUDART_SIZE";
    CORE2_SIZE: usize = 16, "NVTX_CBID_CORE2_SIZE";
    SYNC_SIZE: usize = 7, "NVTX_CBID_SYNC_SIZE";

    PLAIN_MARK: usize = 1, "NVTX_CBID_CORE_MarkEx";
    PLAIN_START: usize = 4, "NVTX_CBID_CORE_RangeStartEx";
    PLAIN_END: usize = 7, "NVTX_CBID_CORE_RangeEnd";
    PLAIN_PUSH: usize = 8, "NVTX_CBID_CORE_RangePushEx";
    PLAIN_POP: usize = 11, "NVTX_CBID_CORE_RangePop";
    PLAIN_NAME_CATEGORY: usize = 12, "NVTX_CBID_CORE_NameCategoryA";
    NAME_THREAD: usize = 14, "NVTX_CBID_CORE_NameOsThreadA";
    MARK: usize = 1, "NVTX_CBID_CORE2_DomainMarkEx";
    START: usize = 2, "NVTX_CBID_CORE2_DomainRangeStartEx";
    END: usize = 3, "NVTX_CBID_CORE2_DomainRangeEnd";
    PUSH: usize = 4, "NVTX_CBID_CORE2_DomainRangePushEx";
    POP: usize = 5, "NVTX_CBID_CORE2_DomainRangePop";
    RESOURCE_CREATE: usize = 6, "NVTX_CBID_CORE2_DomainResourceCreate";
    RESOURCE_DESTROY: usize = 7, "NVTX_CBID_CORE2_DomainResourceDestroy";
    NAME_CATEGORY: usize = 8, "NVTX_CBID_CORE2_DomainNameCategoryA";
    REGISTER_STRING: usize = 10, "NVTX_CBID_CORE2_DomainRegisterStringA";
    DOMAIN_CREATE: usize = 12, "NVTX_CBID_CORE2_DomainCreateA";
    DOMAIN_DESTROY: usize = 14, "NVTX_CBID_CORE2_DomainDestroy";
    NAME_DEVICE: usize = 1, "NVTX_CBID_CUDA_NameCuDeviceA";
    NAME_CONTEXT: usize = 3, "NVTX_CBID_CUDA_NameCuContextA";
    NAME_STREAM: usize = 5, "NVTX_CBID_CUDA_NameCuStreamA";
    NAME_EVENT: usize = 7, "NVTX_CBID_CUDA_NameCuEventA";
    SYNC_CREATE: usize = 1, "NVTX_CBID_SYNC_DomainSyncUserCreate";
    SYNC_DESTROY: usize = 2, "NVTX_CBID_SYNC_DomainSyncUserDestroy";
    SYNC_ACQUIRE: usize = 3, "NVTX_CBID_SYNC_DomainSyncUserAcquireStart";
    SYNC_FAILED: usize = 4, "NVTX_CBID_SYNC_DomainSyncUserAcquireFailed";
    SYNC_SUCCESS: usize = 5, "NVTX_CBID_SYNC_DomainSyncUserAcquireSuccess";
    SYNC_RELEASING: usize = 6, "NVTX_CBID_SYNC_DomainSyncUserReleasing";

    COLOR_ARGB: i32 = 1, "NVTX_COLOR_ARGB";
    MESSAGE_NARROW: i32 = 1, "NVTX_MESSAGE_TYPE_ASCII";
    MESSAGE_REGISTERED: i32 = 3, "NVTX_MESSAGE_TYPE_REGISTERED";
    PAYLOAD_U64: u32 = 1, "NVTX_PAYLOAD_TYPE_UNSIGNED_INT64";
    PAYLOAD_I64: u32 = 2, "NVTX_PAYLOAD_TYPE_INT64";
    PAYLOAD_F64: u32 = 3, "NVTX_PAYLOAD_TYPE_DOUBLE";
    PAYLOAD_BLOBS: u32 = 0xDFBD_0009, "(uint32_t)NVTX_PAYLOAD_TYPE_EXT";
    RESOURCE_POINTER: i32 = 0x1_0001, "NVTX_RESOURCE_TYPE_GENERIC_POINTER";
    RESOURCE_HANDLE: i32 = 0x1_0002, "NVTX_RESOURCE_TYPE_GENERIC_HANDLE";
    RESOURCE_THREAD: i32 = 0x1_0003, "NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE";
    RESOURCE_PTHREAD: i32 = 0x1_0004, "NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX";
    RESOURCE_MUTEX: i32 = 0x3_0001, "NVTX_RESOURCE_TYPE_SYNC_PTHREAD_MUTEX";
    RESOURCE_CONDITION: i32 = 0x3_0002, "NVTX_RESOURCE_TYPE_SYNC_PTHREAD_CONDITION";
    RESOURCE_RWLOCK: i32 = 0x3_0003, "NVTX_RESOURCE_TYPE_SYNC_PTHREAD_RWLOCK";
    RESOURCE_BARRIER: i32 = 0x3_0004, "NVTX_RESOURCE_TYPE_SYNC_PTHREAD_BARRIER";
    RESOURCE_SPINLOCK: i32 = 0x3_0005, "NVTX_RESOURCE_TYPE_SYNC_PTHREAD_SPINLOCK";
    RESOURCE_ONCE: i32 = 0x3_0006, "NVTX_RESOURCE_TYPE_SYNC_PTHREAD_ONCE";
    RESOURCE_CUDA_DEVICE: i32 = 0x4_0001, "NVTX_RESOURCE_TYPE_CUDA_DEVICE";
    RESOURCE_CUDA_CONTEXT: i32 = 0x4_0002, "NVTX_RESOURCE_TYPE_CUDA_CONTEXT";
    RESOURCE_CUDA_STREAM: i32 = 0x4_0003, "NVTX_RESOURCE_TYPE_CUDA_STREAM";
    RESOURCE_CUDA_EVENT: i32 = 0x4_0004, "NVTX_RESOURCE_TYPE_CUDA_EVENT";

    PAYLOAD_MODULE: u16 = 2, "NVTX_EXT_PAYLOAD_MODULEID";
    PAYLOAD_COMPAT: u16 = 0x0104, "NVTX_EXT_PAYLOAD_COMPATID";
    SCHEMA_REGISTER: usize = 0, "NVTX3EXT_CBID_nvtxPayloadSchemaRegister";
    ENUM_REGISTER: usize = 1, "NVTX3EXT_CBID_nvtxPayloadEnumRegister";
    POP_PAYLOAD: usize = 4, "NVTX3EXT_CBID_nvtxRangePopPayload";
    END_PAYLOAD: usize = 6, "NVTX3EXT_CBID_nvtxRangeEndPayload";
    IS_ENABLED: usize = 7, "NVTX3EXT_CBID_nvtxDomainIsEnabled";
    SCHEMA_STATIC: u64 = 1, "NVTX_PAYLOAD_SCHEMA_TYPE_STATIC";
    SCHEMA_DYNAMIC: u64 = 2, "NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC";
    SCHEMA_HAS_TYPE: u64 = 4, "NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE";
    SCHEMA_HAS_ENTRIES: u64 = 16, "NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES";
    SCHEMA_HAS_COUNT: u64 = 32, "NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES";
    SCHEMA_HAS_SIZE: u64 = 64, "NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE";
    ENUM_HAS_ENTRIES: u64 = 4, "NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES";
    ENUM_HAS_COUNT: u64 = 8, "NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES";
    ENUM_HAS_SIZE: u64 = 16, "NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE";
    ENTRY_NUL_TERMINATED: u64 = 0x20, "NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED";
    TYPE_I64: u64 = 17, "NVTX_PAYLOAD_ENTRY_TYPE_INT64";
    TYPE_U64: u64 = 18, "NVTX_PAYLOAD_ENTRY_TYPE_UINT64";
    TYPE_F64: u64 = 20, "NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE";
    TYPE_UTF8: u64 = 76, "NVTX_PAYLOAD_ENTRY_TYPE_CSTRING_UTF8";

    COUNTERS_MODULE: u16 = 4, "NVTX_EXT_COUNTERS_MODULEID";
    COUNTERS_COMPAT: u16 = 0x0102, "NVTX_EXT_COUNTERS_COMPATID";
    COUNTER_REGISTER: usize = 0, "NVTX3EXT_CBID_nvtxCounterRegister";
    COUNTER_I64: usize = 1, "NVTX3EXT_CBID_nvtxCounterSampleInt64";
    COUNTER_F64: usize = 2, "NVTX3EXT_CBID_nvtxCounterSampleFloat64";
    COUNTER_SEMANTICS: u16 = 5, "NVTX_SEMANTIC_ID_COUNTERS_V1";
    COUNTER_SEMANTICS_VERSION: u16 = 2, "NVTX_COUNTER_SEMANTIC_VERSION";

    MEMORY_MODULE: u16 = 1, "NVTX_EXT_MODULEID_MEM";
    MEMORY_COMPAT: u16 = 0x0102, "NVTX_EXT_COMPATID_MEM";
    REGIONS_REGISTER: usize = 3, "NVTX3EXT_CBID_nvtxMemRegionsRegister";
    REGIONS_UNREGISTER: usize = 5, "NVTX3EXT_CBID_nvtxMemRegionsUnregister";
    REGIONS_NAME: usize = 6, "NVTX3EXT_CBID_nvtxMemRegionsName";
    VIRTUAL_ADDRESS: u32 = 1, "NVTX_MEM_TYPE_VIRTUAL_ADDRESS";
    REGION_BY_POINTER: u32 = 1, "NVTX_MEM_REGION_REF_TYPE_POINTER";
}

structs! {
    Callbacks "NvtxExportTableCallbacks" {
        size "struct_size": usize,
        module_table "GetModuleFunctionTable": unsafe extern "system" fn(u32, *mut *const c_void, *mut u32) -> i32,
    }
    VersionInfo "NvtxExportTableVersionInfo" {
        size "struct_size": usize,
        version "version": u32,
        reserved "reserved0": u32,
        set_tool_version "SetInjectionNvtxVersion": extern "system" fn(u32),
    }
    EventAttributes "nvtxEventAttributes_t" {
        version "version": u16,
        size "size": u16,
        category "category": u32,
        color_type "colorType": i32,
        color "color": u32,
        payload_type "payloadType": u32,
        blob_count "reserved0": i32,
        payload "payload": u64,
        message_type "messageType": i32,
        message "message": usize,
    }
    ResourceAttributes "nvtxResourceAttributes_t" {
        version "version": u16,
        size "size": u16,
        identifier_type "identifierType": i32,
        identifier "identifier": u64,
        message_type "messageType": i32,
        message "message": *const c_char,
    }
    SyncAttributes "nvtxSyncUserAttributes_t" {
        version "version": u16,
        size "size": u16,
        message_type "messageType": i32,
        message "message": *const c_char,
    }
    Segment "nvtxExtModuleSegment_t" {
        id "segmentId": usize,
        slot_count "slotCount": usize,
        slots "functionSlots": *const c_void,
    }
    ModuleInfo "nvtxExtModuleInfo_t" {
        version "nvtxVer": u16,
        size "structSize": u16,
        module "moduleId": u16,
        compat "compatId": u16,
        segment_count "segmentsCount": usize,
        segments "segments": *mut Segment,
        export "getExportFunction": usize,
        extra "extInfo": *const c_void,
    }
    PayloadData "nvtxPayloadData_t" {
        schema "schemaId": u64,
        size "size": usize,
        data "payload": usize,
    }
    SchemaEntry "nvtxPayloadSchemaEntry_t" {
        flags "flags": u64,
        kind "type": u64,
        name "name": *const c_char,
        description "description": usize,
        length "arrayOrUnionDetail": u64,
        offset "offset": u64,
        semantics "semantics": usize,
        reserved "reserved": usize,
    }
    SchemaAttributes "nvtxPayloadSchemaAttr_t" {
        mask "fieldMask": u64,
        name "name": usize,
        kind "type": u64,
        flags "flags": u64,
        entries "entries": *const SchemaEntry,
        count "numEntries": usize,
        static_size "payloadStaticSize": usize,
        pack "packAlign": usize,
        id "schemaId": u64,
        extension "extension": usize,
    }
    EnumEntry "nvtxPayloadEnum_t" {
        name "name": *const c_char,
        value "value": u64,
        is_flag "isFlag": i8,
    }
    EnumAttributes "nvtxPayloadEnumAttr_t" {
        mask "fieldMask": u64,
        name "name": usize,
        entries "entries": *const EnumEntry,
        count "numEntries": usize,
        size "sizeOfEnum": usize,
        id "schemaId": u64,
        extension "extension": usize,
    }
    CounterAttributes "nvtxCounterAttr_t" {
        size "structSize": usize,
        schema "schemaId": u64,
        name "name": *const c_char,
        description "description": usize,
        scope "scopeId": u64,
        semantics "semantics": *const CounterSemantics,
        id "counterId": u64,
    }
    CounterSemantics "nvtxSemanticsCounter_t" {
        size "header.structSize": u32,
        id "header.semanticId": u16,
        version "header.version": u16,
        next "header.next": usize,
        flags "flags": u64,
        unit "unit": *const c_char,
        numerator "unitScaleNumerator": u64,
        denominator "unitScaleDenominator": u64,
        limit_type "limitType": i64,
        min "min": u64,
        max "max": u64,
    }
    VirtualRange "nvtxMemVirtualRangeDesc_t" {
        size "size": usize,
        address "ptr": usize,
    }
    RegisterRegions "nvtxMemRegionsRegisterBatch_t" {
        compat "extCompatID": u16,
        size "structSize": u16,
        region_type "regionType": u32,
        heap "heap": usize,
        count "regionCount": usize,
        element_size "regionDescElementSize": usize,
        elements "regionDescElements": *const VirtualRange,
        handles "regionHandleElementsOut": usize,
    }
    UnregisterRegions "nvtxMemRegionsUnregisterBatch_t" {
        compat "extCompatID": u16,
        size "structSize": u16,
        reference_type "refType": u32,
        count "refCount": usize,
        element_size "refElementSize": usize,
        elements "refElements": *const usize,
    }
    RegionName "nvtxMemRegionNameDesc_t" {
        reference_type "regionRefType": u32,
        name_type "nameType": i32,
        region "region": usize,
        name "name": *const c_char,
        category "category": u32,
        reserved "reserved0": u32,
    }
    NameRegions "nvtxMemRegionsNameBatch_t" {
        compat "extCompatID": u16,
        size "structSize": u16,
        reserved "reserved0": u32,
        count "regionCount": usize,
        element_size "regionElementSize": usize,
        elements "regionElements": *const RegionName,
        reserved_too "reserved1": usize,
    }
}

const fn type_info<T>() -> [u16; 2] {
    [size_of::<T>() as u16, align_of::<T>() as u16]
}

/// The size and alignment of each C type that a payload may hold. Without this table, tools decode
/// no payloads.
#[rustfmt::skip]
pub static TYPE_INFO: [[u16; 2]; 28] = {
    use std::ffi::{c_int, c_long, c_longlong, c_short};
    let (int, long, long_long) = (type_info::<c_int>(), type_info::<c_long>(), type_info::<c_longlong>());
    let (short, word) = (type_info::<c_short>(), type_info::<usize>());
    let (b8, b16, b32, b64) = (type_info::<u8>(), type_info::<u16>(), type_info::<u32>(), type_info::<u64>());
    // Our payloads never hold these two types, so approximate values are fine on other platforms.
    let long_double = if cfg!(target_os = "linux") { [16, 16] } else { b64 };
    let wchar = if cfg!(windows) { b16 } else { b32 };
    [
        [28, 4], b8, b8, short, short, int, int, long, long, long_long, long_long,
        b8, b8, b16, b16, b32, b32, b64, b64, b32, b64, long_double, word, word, wchar, b8, b16, b32,
    ]
};
