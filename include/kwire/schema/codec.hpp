// All that works on any message. An API's header includes it, and its `structs/` header does not.
#pragma once

#include <kwire/schema/convert.hpp>
#include <kwire/schema/decode.hpp>
#include <kwire/schema/encode.hpp>
#include <kwire/schema/equality.hpp>
#include <kwire/schema/forms.hpp>
#include <kwire/schema/print.hpp>
#include <kwire/schema/visit.hpp>
