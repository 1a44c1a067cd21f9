{
  "targets": [
    {
      "target_name": "rdkafka_shim",
      "sources": ["<!@(node scripts/build/manifest.js units)"],
      "include_dirs": [
        "native",
        "<!(node -p \"require('node-addon-api').include_dir\")",
        "<!@(node scripts/build/manifest.js includeDirs)",
      ],
      "defines": [
        "NAPI_VERSION=8",
        "NAPI_CPP_EXCEPTIONS",
        "NODE_ADDON_API_CPP_EXCEPTIONS_ALL",
        "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS",
        "<!@(node scripts/build/manifest.js defines)",
      ],
      "libraries": ["<!@(node scripts/build/manifest.js archives)"],
      "cflags_cc!": ["-fno-exceptions", "-fno-rtti", "-std=gnu++17"],
      "cflags_cc": [
        "-std=gnu++20",
        "-O3",
        "-Wall",
        "-Wextra",
        "-Wno-missing-field-initializers",
        # GCC 12 raises these inside the standard library, for correct code.
        "-Wno-maybe-uninitialized",
        "-Wno-restrict",
        # A folder's sources are compiled as one file, where this takes each for a header.
        "-Wno-subobject-linkage",
        "-fvisibility=hidden",
        "-fvisibility-inlines-hidden",
      ],
      "conditions": [
        ["OS=='linux'", {
          "ldflags": [
            # A worker's end must not unload the addon under a live IO thread.
            "-Wl,-z,nodelete",
            # Binds the codecs to our copies, not to those that Node exports.
            "-Wl,--exclude-libs,ALL",
            "-Wl,--version-script=../scripts/build/exports.map",
          ],
        }],
        ["OS=='win'", {
          "defines": ["NOMINMAX", "WIN32_LEAN_AND_MEAN"],
          "defines!": ["_HAS_EXCEPTIONS=0"],
          "libraries": ["ws2_32.lib"],
        }],
      ],
      "xcode_settings": {
        "CLANG_CXX_LANGUAGE_STANDARD": "gnu++20",
        "GCC_ENABLE_CPP_EXCEPTIONS": "YES",
        "GCC_ENABLE_CPP_RTTI": "YES",
        "GCC_INLINES_ARE_PRIVATE_EXTERN": "YES",
        "GCC_OPTIMIZATION_LEVEL": "3",
        "GCC_SYMBOLS_PRIVATE_EXTERN": "YES",
        "MACOSX_DEPLOYMENT_TARGET": "13.5",
        "OTHER_LDFLAGS": [
          "-Wl,-exported_symbol,_napi_register_module_v1",
          "-Wl,-exported_symbol,_node_api_module_get_api_version_v1",
        ],
      },
      "msvs_settings": {
        "VCCLCompilerTool": {
          "AdditionalOptions!": ["-std:c++17"],
          "AdditionalOptions": ["-std:c++20", "/utf-8"],
          "ExceptionHandling": 1,
          "RuntimeTypeInfo": "true",
        },
      },
    },
  ],
}
