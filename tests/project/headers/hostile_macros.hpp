// Names that common platform headers define as macros. Each breaks whatever code uses it.
#pragma once

// windows.h
#define min(a, b) @
#define max(a, b) @
#define near @
#define far @
#define small @
#define interface @
#define ABSOLUTE @
#define CONST @
#define DELETE @
#define ERROR @
#define IGNORE @
#define IN @
#define NO_ERROR @
#define OPTIONAL @
#define OUT @
#define VOID @

// X11
#define Always @
#define Bool @
#define None @
#define Status @
#define Success @

// Qt
#define emit @
#define foreach @
#define forever @
#define signals @
#define slots @

// glibc, and GCC's default dialect
#define major(device) @
#define minor(device) @
#define linux @
#define unix @
