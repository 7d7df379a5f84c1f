// The released names of json. If this does not compile, users' programs do not.
// tools/released-names adds lines. Never change or remove one.
// clang-format off
#include "samples.hpp"

#include <kwire/json/error.hpp>
#include <kwire/json/from_json.hpp>
#include <kwire/json/limits.hpp>
#include <kwire/json/parse.hpp>
#include <kwire/json/values.hpp>

namespace released_json {

using kwire::encode_json;
using kwire::from_json;
using kwire::json_error;
using kwire::json_limits;
using kwire::json_result;
using kwire::parse_json;
using kwire::read_json_bytes;
using kwire::read_json_integer;
using kwire::read_json_text;
using kwire::read_json_unknown_tags;

struct names_in_json_error : kwire::json_error {
  using kwire::json_error::at;
  using kwire::json_error::cause;
  using kwire::json_error::code;
  using kwire::json_error::field;
  using kwire::json_error::in;
  using kwire::json_error::message;
  using kwire::json_error::offset;
  using kwire::json_error::shifted_by;
};

struct names_in_json_limits : kwire::json_limits {
  using kwire::json_limits::max_depth;
  using kwire::json_limits::max_memory;
  using kwire::json_limits::max_size;
};

}
