// Every format that Kafka has. The rules and the opt-in edges are included by name.
#pragma once

#include <kwire/checksum/crc32.hpp>
#include <kwire/checksum/crc32c.hpp>
#include <kwire/messages/all.hpp>
