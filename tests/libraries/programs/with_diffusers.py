"""diffusers: a training step, a saved and loaded pipeline, and guided denoising of latents."""

import diffusers as D
import torch

D.utils.logging.set_verbosity_error()
D.utils.logging.disable_progress_bar()


def show(name, x):
    print(name, *x.shape, *(f"{value:.4f}" for value in x.flatten()[:4].tolist()))


torch.manual_seed(0)
sizes = dict(block_out_channels=(8, 8), layers_per_block=1, norm_num_groups=4, sample_size=8)
unet = D.UNet2DModel(
    down_block_types=("DownBlock2D", "AttnDownBlock2D"), up_block_types=("AttnUpBlock2D", "UpBlock2D"), **sizes
)
scheduler, average = D.DDPMScheduler(), D.EMAModel(unet.parameters())
images, noise, steps = torch.rand(2, 3, 8, 8), torch.randn(2, 3, 8, 8), torch.randint(1000, (2,))
loss = torch.nn.functional.mse_loss(unet(scheduler.add_noise(images, noise, steps), steps).sample, noise)
loss.backward()
torch.optim.SGD(unet.parameters(), 0.01).step()
average.step(unet.parameters())
show("loss", loss)

D.DDIMPipeline(unet, scheduler).save_pretrained("pipeline")
pipeline = D.DiffusionPipeline.from_pretrained("pipeline")
pipeline.set_progress_bar_config(disable=True)
drawn = pipeline(num_inference_steps=3, eta=0.5, generator=torch.Generator().manual_seed(1), output_type="np").images
print(drawn.shape, f"{drawn.mean():.4f}")

guided = D.UNet2DConditionModel(
    down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"), up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
    cross_attention_dim=6, attention_head_dim=2, **sizes,
)  # fmt: skip
coder, text = D.AutoencoderKL(block_out_channels=(8,), norm_num_groups=4), torch.randn(2, 5, 6)
with torch.no_grad():
    for scheduler in (D.DPMSolverMultistepScheduler(), D.EulerAncestralDiscreteScheduler()):
        scheduler.set_timesteps(3)
        latents = coder.encode(images).latent_dist.sample()
        for step in scheduler.timesteps:
            predicted = guided(scheduler.scale_model_input(latents, step), step, text).sample
            latents = scheduler.step(predicted, step, latents).prev_sample
        show(type(scheduler).__name__, coder.decode(latents).sample)
