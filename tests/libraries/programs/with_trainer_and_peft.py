"""transformers' Trainer with checkpointing and resuming, LoRA adapters from peft, and accelerate's own loop."""

import accelerate
import peft
import torch
import transformers as T

T.logging.set_verbosity_error()
T.logging.disable_progress_bar()
torch.manual_seed(0)
config = T.GPT2Config(vocab_size=30, n_embd=16, n_layer=2, n_head=2, n_positions=8, bos_token_id=0, eos_token_id=0)
T.GPT2LMHeadModel(config).save_pretrained("base")
tokens = torch.randint(30, (16, 6))
rows = [{"input_ids": row, "labels": row} for row in tokens]


def train(model, resume=None):
    arguments = T.TrainingArguments(
        "runs", max_steps=4, per_device_train_batch_size=2, gradient_accumulation_steps=2, learning_rate=0.01,
        warmup_steps=1, weight_decay=0.1, save_steps=2, logging_steps=1, gradient_checkpointing=True,
        disable_tqdm=True, use_cpu=True,
    )  # fmt: skip
    trainer = T.Trainer(model, arguments, train_dataset=rows, eval_dataset=rows)
    trainer.remove_callback(T.PrinterCallback)
    trainer.train(resume)
    print(*(f"{log['loss']:.4f} {log['grad_norm']:.4f}" for log in trainer.state.log_history if "loss" in log))
    print(f"evaluated {trainer.evaluate()['eval_loss']:.4f}")


def base():
    return T.AutoModelForCausalLM.from_pretrained("base")


train(base())
train(base(), resume="runs/checkpoint-2")

adapted = peft.get_peft_model(base(), peft.LoraConfig("CAUSAL_LM", r=2, lora_dropout=0.1, fan_in_fan_out=True))
adapted.print_trainable_parameters()
train(adapted)
adapted.save_pretrained("adapter")
merged = peft.PeftModel.from_pretrained(base(), "adapter").merge_and_unload()
print(f"merged {merged(tokens).logits.std().item():.4f}")

accelerator = accelerate.Accelerator(cpu=True, gradient_accumulation_steps=2)
model = base().train()
loader = torch.utils.data.DataLoader(rows, 4, shuffle=True)
model, optimizer, loader = accelerator.prepare(model, torch.optim.SGD(model.parameters(), 0.1), loader)
for batch in loader:
    with accelerator.accumulate(model):
        accelerator.backward(loss := model(**batch).loss)
        optimizer.step()
        optimizer.zero_grad()
    print(f"{accelerator.gather_for_metrics(loss).item():.4f}")
accelerator.save_state("state")
accelerator.load_state("state")

with accelerate.init_empty_weights():
    empty = T.GPT2Model(config)
print(empty.wte.weight.device)
base().transformer.save_pretrained("body")
offloaded = accelerate.load_checkpoint_and_dispatch(
    empty, "body", device_map={"wte": "cpu", "wpe": "cpu", "h": "disk", "ln_f": "cpu"}, offload_folder="disk"
)
print(f"offloaded {offloaded.eval()(tokens).last_hidden_state[0, 0, 0].item():.4f}")
