// Checks a model against what it was made from.
#pragma once

#include "sfm/mapping/anchors.h"
#include "sfm/mapping/links.h"

namespace splat::sfm {

// A model's verdict on each pair.
struct Hearing {
  std::span<const Link> claimed;   // By link_pairs().
  std::span<const Link> admitted;  // By relink_pairs().
};

// Takes the poses from the pictures that the model contradicts more than it bears out.
size_t drop_contradicted(const Hearing& hearing, Model& model);

// Keeps the largest part in which points fix every picture's place and all share one scale.
size_t drop_loose(Model& model);

// Where no neighbours match, a few look-alikes may be all that joins two stretches of pictures.
// Keeps the largest part that many points hold together.
size_t drop_thinly_joined(const Hearing& hearing, const Evidence& evidence, Model& model);

// Keeps the largest of unfolded_parts(). Gives the places of the links that joined those.
std::vector<uint32_t> drop_folded(const Hearing& hearing, const Evidence& evidence,
                                  const Anchors& anchors, Model& model);

// Each picture that clearly continues the one before it, but that the model puts somewhere else.
// A model that has folded one wall onto its twin must have torn somewhere.
std::vector<uint32_t> find_tears(const Hearing& hearing, const Evidence& evidence,
                                 const Model& model);

// Keeps the largest stretch between tears, of each sequence.
void drop_torn(std::span<const uint32_t> tears, const Evidence& evidence, Model& model);

// The share of the posed observations, in tracks of three or more, that their points explain.
double share_explained(const Model& model);

// Whether the cameras moved too little for depth, as when they only turned.
bool lacks_parallax(const Model& model);

}  // namespace splat::sfm
