#pragma once

#include <napi.h>

namespace shim {

// Adds `createMockCluster`, which lib/api/mock/mock-native.ts describes.
void export_mock(Napi::Env env, Napi::Object exports);

}  // namespace shim
