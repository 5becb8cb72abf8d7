/* An NVTX tool whose every call returns at once. */

#include <nvtx3/nvToolsExt.h>

static intptr_t nothing(void) { return 1; }

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    const NvtxCallbackModule modules[] = {NVTX_CB_MODULE_CORE, NVTX_CB_MODULE_CORE2};
    for (int module = 0; module < 2; module++) {
        NvtxFunctionTable table;
        unsigned size;
        callbacks->GetModuleFunctionTable(modules[module], &table, &size);
        for (unsigned id = 1; id < size && table[id]; id++) *table[id] = (NvtxFunctionPointer)nothing;
    }
    return 1;
}
