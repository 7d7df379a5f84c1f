// The request handler's codecs, for all of the project's programs that serve requests.
#include <kwire/broker/src.hpp>
