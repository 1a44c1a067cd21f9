// Binds the Windows binary to the program that loads it, whatever that is named.
#include <stdio.h>
#include <windows.h>

struct HostImport {
  FARPROC address;
  const char* name;
};

// From host-imports.ts. The last entry has no name.
extern struct HostImport shim_host_imports[];

// Static constructors have run by now, so none may call into Node.
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID reserved) {
  if (reason != DLL_PROCESS_ATTACH) return TRUE;
  const HMODULE host = GetModuleHandleW(NULL);
  for (struct HostImport* entry = shim_host_imports; entry->name != NULL; entry++) {
    entry->address = GetProcAddress(host, entry->name);
    if (entry->address == NULL) {
      fprintf(stderr, "rdkafka-shim needs %s, which this program does not export\n", entry->name);
      return FALSE;
    }
  }
  return TRUE;
}
