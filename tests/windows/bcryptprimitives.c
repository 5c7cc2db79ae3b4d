/* Stands in for a DLL that Wine 8 lacks. Rust's standard library gets random bytes from it. */
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T len) {
    return RtlGenRandom(bytes, (ULONG)len);
}
