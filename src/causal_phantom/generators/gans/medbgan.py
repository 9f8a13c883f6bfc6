"""medBGAN (Baowaly et al. 2019): medGAN with the boundary-seeking loss for its generator."""

from causal_phantom.generators.gans.critics import BoundaryDiscriminator
from causal_phantom.generators.gans.medgan import MedGan


class MedBGan(MedGan):
    name = "medbgan"
    discriminator = BoundaryDiscriminator
