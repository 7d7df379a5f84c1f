// The Asio client, for all of the project's programs that use it.
#include <kwire/asio/src.hpp>
