// The types that the probes give to templates, as INSTANCES in tools/names/surface.py names them.
#pragma once

#include <kwire/messages/heartbeat.hpp>
#include <kwire/messages/kraft_control.hpp>
